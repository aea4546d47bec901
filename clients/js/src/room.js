import { only, whole } from "./checks.js";
import { Emitter } from "./emitter.js";
import { RoomletError } from "./error.js";
import { DELETE, EVENT, HEADER_BYTES, HOST, STATE, UNRELIABLE, encode, stateId } from "./wire.js";

/** @import { Audience, Bytes, Player, Properties, RoomOptions } from "./types.js" */

/**
 * @typedef {Record<"join" | "host" | "away" | "back" | "player", [id: number]> &
 *   Record<"room" | "start" | "finish", []> & Record<"left" | "error", [error: RoomletError]> & {
 *   event: [bytes: Uint8Array, from: number, channel: number],
 *   state: [key: number, bytes: Uint8Array | null, from: number],
 *   roomState: [key: number, bytes: Uint8Array | null],
 *   leave: [id: number, code: string, player: Player] }} RoomEvents
 */

/** A room that you are in. Its fields follow the relay's. @extends {Emitter<RoomEvents>} */
export class Room extends Emitter {
  code = "";
  name = "";
  /** Your id. */
  me = 0;
  host = 0;
  /** @type {Map<number, Player>} Everyone, you too, longest-present first. */
  players = new Map();
  /** @type {Map<number, Uint8Array>} The room's State. */
  state = new Map();
  /** @type {"waiting" | "started"} */
  status = "waiting";
  /** @type {number | null} On the shared clock. */
  startedAt = null;
  maxPlayers = 0;
  private = false;
  locked = false;
  hasPassword = false;
  joinAfterStart = true;
  hostMigration = true;
  hostGraceMs = 0;
  /** @type {Properties} */
  properties = {};
  #mirror;

  /** @param {import("./mirror.js").Mirror} mirror */
  constructor(mirror) {
    super("event state roomState join player away back leave host room start finish left error");
    this.#mirror = mirror;
  }

  /** Whether you are in it and not leaving, and so can send. */
  get active() {
    return this.#mirror.live && !this.#mirror.leaving;
  }

  get isHost() {
    return this.host === this.me;
  }

  /**
   * Sends an event: by default reliably, to the others, on channel 0.
   * @param {Bytes} bytes @param {{ to?: Audience, channel?: number, reliable?: boolean }} [options]
   */
  send(bytes, options) {
    // A `to` that is there but undefined is a slip, and must not go to everyone.
    const given = { to: "others", ...only(options, "to channel reliable") };
    const { to, channel = 0, reliable = true } = given;
    const header = { ...audience(to), channel: whole("channel", channel, 0, 0xffff) };
    this.#inside().session.send(encode(reliable ? EVENT : UNRELIABLE, header, bytes));
  }

  /** @param {number} key @param {Bytes} bytes */
  setState(key, bytes) {
    this.#write(STATE, 0, key, bytes);
  }

  /** @param {number} key */
  deleteState(key) {
    this.#write(DELETE, 0, key, "");
  }

  /** Host only. @param {number} key @param {Bytes} bytes */
  setRoomState(key, bytes) {
    this.#write(STATE, 1, key, bytes);
  }

  /** Host only. @param {number} key */
  deleteRoomState(key) {
    this.#write(DELETE, 1, key, "");
  }

  /**
   * @param {{ name?: string, team?: number, ready?: boolean, properties?: Properties }} changes
   * @param {number} [id] Another player, if you are the host.
   */
  async updatePlayer(changes, id) {
    await this.#inside().request("update_player", {
      ...only(changes, "name team ready properties"),
      player: id,
    });
  }

  /**
   * Host only.
   * @param {Omit<RoomOptions, "maxPlayers" | "hostMigration" | "hostGraceMs">} changes
   */
  async update(changes) {
    await this.#inside().request(
      "update_room",
      only(changes, "private password locked joinAfterStart properties"),
    );
  }

  /** Host only. Everyone must be ready. */
  async start() {
    await this.#inside().request("start");
  }

  /** Host only. Goes back to waiting. */
  async finish() {
    await this.#inside().request("finish");
  }

  /**
   * Host only.
   * @param {number} id @param {{ reason?: string, bar?: boolean, barAddress?: boolean }} [options]
   */
  async kick(id, options) {
    await this.#inside().request("kick", { ...only(options, "reason bar barAddress"), player: id });
  }

  /** Host only. @param {number} id */
  async handOver(id) {
    await this.#inside().request("hand_over", { player: id });
  }

  /** Does nothing if you are out already. */
  async leave() {
    const mirror = this.#mirror;
    if (!mirror.live) return;
    await (mirror.leaving ??= mirror.request("leave").catch((error) => {
      mirror.leaving = null;
      if (mirror.live) throw error;
    }));
  }

  #inside() {
    if (this.active) return this.#mirror;
    throw new RoomletError("not_in_room", "You are no longer in this room.");
  }

  /** @param {number} kind @param {number} mode @param {number} key @param {Bytes} bytes */
  #write(kind, mode, key, bytes) {
    const { session, written } = this.#inside();
    const frame = encode(kind, { mode, channel: whole("key", key, 0, 0xffff) }, bytes);
    if (mode && !this.isHost) {
      throw new RoomletError("not_host", "Only the host may write the room's State.");
    }
    session.send(frame, stateId(frame));
    written.set(stateId(frame), frame);
    const state = mode ? this.state : this.players.get(this.me)?.state;
    if (kind === STATE) state?.set(key, frame.slice(HEADER_BYTES));
    else state?.delete(key);
  }
}

/** @param {any} to */
function audience(to) {
  /** @param {unknown} value */
  const id = (value) => whole("to", value, 1, 2 ** 31 - 1);
  if (to === "others") return { mode: 0 };
  if (to === "all") return { mode: 1 };
  if (to === "host") return { mode: 2, peer: HOST };
  if (typeof to === "number") return { mode: 2, peer: id(to) };
  if (to?.except !== undefined) return { mode: 3, peer: id(to.except) };
  if (to?.team !== undefined) return { mode: 4, peer: whole("to", to.team, 0, 255) };
  const message = '"to" must be "others", "all", "host", an id, { except } or { team }.';
  throw new RoomletError("bad_field", message, "to");
}
