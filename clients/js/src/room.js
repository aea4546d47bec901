import { CHANGES, only, point, roomOptions, whole } from "./checks.js";
import { Emitter } from "./emitter.js";
import { RoomletError } from "./error.js";
import { DELETE, EVENT, FIRST_RESERVED, FOR_PLAYER, FOR_TEAM, HOST, OF_ROOM } from "./wire.js";
import { STATE, UNRELIABLE, encode } from "./wire.js";

/** @import { Audience, Bytes, Changes, OwnBytes, PrivateTo } from "./types.js" */
/** @import { Player, Position, Properties, RoomEvents } from "./types.js" */

const EVENTS = `eventReceived stateChanged stateDeleted roomStateChanged roomStateDeleted
  playerEnteredView playerExitedView keyEnteredView keyExitedView playerJoined playerChanged
  playerAway playerBack playerLeft hostChanged changed started finished left refused
  privateStateChanged privateStateDeleted spectatorJoined spectatorLeft hostLost ended tick`;

/** The player or spectator who has this id. @param {Room} room @param {number} id */
export const memberOf = (room, id) => room.players.get(id) ?? room.spectators.get(id);

/** A room that you are in. Its fields follow the relay's. @extends {Emitter<RoomEvents>} */
export class Room extends Emitter {
  /** What others join by. @readonly @type {string} */
  code = "";
  /** Empty if it has none. @readonly @type {string} */
  name = "";
  /** Your id. @readonly @type {number} */
  me = 0;
  /** The host's id. @readonly @type {number} */
  host = 0;
  /** By id, you too, longest-present first. @readonly @type {ReadonlyMap<number, Player>} */
  players = new Map();
  /** Those who only watch, by id. @readonly @type {ReadonlyMap<number, Player>} */
  spectators = new Map();
  /** The room's State. @readonly @type {ReadonlyMap<number, OwnBytes>} */
  state = new Map();
  /**
   * The placed keys that the grid has in your view. It is empty for a dedicated host.
   * @readonly @type {ReadonlySet<number>}
   */
  keysInView = new Set();
  /** Whether the match is on. @readonly @type {"waiting" | "started"} */
  status = "waiting";
  /** On the shared clock. @readonly @type {number | null} */
  startedAt = null;
  /** A held seat counts. @readonly @type {number} */
  maxPlayers = 0;
  /** They take none of `maxPlayers`. @readonly @type {number} */
  maxSpectators = 0;
  /** Only a match that a server runs has one. @readonly @type {string | null} */
  mode = null;
  /** What the server ended the match with. @readonly @type {any} */
  result = null;
  /** Not listed or quick-matched. @readonly @type {boolean} */
  private = false;
  /** Nobody may join. @readonly @type {boolean} */
  locked = false;
  /** Joining takes a password. @readonly @type {boolean} */
  hasPassword = false;
  /** A started match can be joined. @readonly @type {boolean} */
  joinAfterStart = true;
  /** It goes on without its host. @readonly @type {boolean} */
  hostMigration = true;
  /** How long a silent host stays the host. @readonly @type {number} */
  hostGraceMs = 0;
  /** That of its grid. @readonly @type {number | null} */
  cellSize = null;
  /** How many times a second it emits `tick`. @readonly @type {number | null} */
  tickRate = null;
  /** It stays open when empty. @readonly @type {boolean} */
  standing = false;
  /** Its host is a server, not a player. @readonly @type {boolean} */
  dedicated = false;
  /** Players' messages go to the host alone. @readonly @type {boolean} */
  hostOnly = false;
  /** It has private State, and only its host changes players. @readonly @type {boolean} */
  guarded = false;
  /** Its dedicated host is not there. @readonly @type {boolean} */
  hostAway = false;
  /** The game's own settings. @readonly @type {Readonly<Properties>} */
  properties = {};
  /** Where you were, if a hub has sent you back. @readonly @type {Position | null} */
  returnPosition = null;
  #mirror;

  /** A Client makes it. @param {import("./mirror.js").Mirror} mirror */
  constructor(mirror) {
    super(EVENTS, (name) => name === "tick" && mirror.startTicking());
    this.#mirror = mirror;
  }

  /** Whether you are in it and not leaving, and so can send. */
  get active() {
    return this.#mirror.live && !this.#mirror.leaving;
  }

  /** Whether you are the host. */
  get isHost() {
    return this.host === this.me;
  }

  /** Whether you only watch. */
  get isSpectator() {
    return this.spectators.has(this.me);
  }

  /** The keys that the host has written for you alone. */
  get privateState() {
    return this.privateStateOf(this.me);
  }

  /** The keys that the host has written for your team. It is another Map after your team changes. */
  get teamState() {
    const me = memberOf(this, this.me);
    return this.privateStateOf(me ? { team: me.team } : HOST);
  }

  /** The private State of a player or a team. Only the host has it all. @param {PrivateTo} to */
  privateStateOf(to) {
    return this.#mirror.privateState.of(recipient(to));
  }

  /**
   * Sends an event: by default reliably, to the others, on channel 0. Channels are 0 to 61,439.
   * Like the methods that write State, it copies the bytes, and throws if it cannot send them:
   * `too_large`, `queue_full`, `bad_field`, `bad_position`, `not_host`, `not_a_player`, `spectating`
   * or `not_in_room`.
   * @param {Bytes} bytes @param {{ to?: Audience, channel?: number, reliable?: boolean }} [options]
   */
  send(bytes, options) {
    // A `to` that is there but undefined is a slip, and must not go to everyone.
    const given = { to: "others", ...only(options, "to channel reliable") };
    const { to, channel = 0, reliable = true } = given;
    const header = { ...audience(to), channel: whole("channel", channel, 0, FIRST_RESERVED - 1) };
    this.#acting().session.send(encode(reliable ? EVENT : UNRELIABLE, header, bytes));
  }

  /**
   * Asks the match's server, and resolves to its answer. It rejects if the match ends first.
   * @param {string} name @param {Properties} [data] A JSON object.
   * @param {{ timeoutMs?: number }} [options] 60,000 by default, which outlasts a reconnect.
   * @returns {Promise<any>}
   */
  async request(name, data, options) {
    return this.#acting().matchChannel.request(name, data, only(options, "timeoutMs").timeoutMs);
  }

  /**
   * Writes a key of your State, from 0 to 61,439. Your own copy changes at once, with no event.
   * With a `position`, you move there. Higher keys and channels are the Godot addon's own, and are
   * hidden here, except for the position that they give a player.
   * @param {number} key @param {Bytes} bytes @param {{ position?: Position | null }} [options]
   */
  setState(key, bytes, options) {
    this.#write(STATE, 0, key, bytes, options);
  }

  /** Deletes a key of your State. @param {number} key */
  deleteState(key) {
    this.#write(DELETE, 0, key, "");
  }

  /**
   * Writes a key of the room's State, which outlives the host. Host only. With a `position`, the
   * key is placed there.
   * @param {number} key @param {Bytes} bytes @param {{ position?: Position | null }} [options]
   */
  setRoomState(key, bytes, options) {
    this.#write(STATE, OF_ROOM, key, bytes, options);
  }

  /** Deletes a key of the room's State. Host only. @param {number} key */
  deleteRoomState(key) {
    this.#write(DELETE, OF_ROOM, key, "");
  }

  /**
   * Writes a key that only one player or one team gets. Only the host of a guarded room may.
   * @param {PrivateTo} to @param {number} key For a team, 0 to 255. @param {Bytes} bytes
   */
  setPrivateState(to, key, bytes) {
    this.#writePrivate(STATE, to, key, bytes);
  }

  /** Deletes a key of private State. @param {PrivateTo} to @param {number} key */
  deletePrivateState(to, key) {
    this.#writePrivate(DELETE, to, key, "");
  }

  /** Where a key of the room's State is. @param {number} key */
  positionOf(key) {
    return this.#mirror.positionOf(this.state.get(key));
  }

  /**
   * Changes a player's fields: by default, yours.
   * @param {{ name?: string, team?: number, ready?: boolean, properties?: Properties }} changes
   * @param {number} [id] Another player, if you are the host.
   */
  async updatePlayer(changes, id) {
    await this.#inside().request("update_player", {
      ...only(changes, "name team ready properties"),
      player: id,
    });
  }

  /** Changes the room's settings. Host only. @param {Changes} changes */
  async update(changes) {
    await this.#inside().request("update_room", roomOptions(changes, CHANGES));
  }

  /** Starts the match, if everyone is ready. Host only. A match server need not wait for that. */
  async start() {
    await this.#inside().request("start");
  }

  /** Goes back to waiting. Host only. */
  async finish() {
    await this.#inside().request("finish");
  }

  /**
   * Puts a player out. Host only. The player gets `reason` as the error's message. `bar` keeps their
   * account and device out for the life of the room, and `barAddress` their IP address.
   * @param {number} id @param {{ reason?: string, bar?: boolean, barAddress?: boolean }} [options]
   */
  async kick(id, options) {
    await this.#inside().request("kick", { ...only(options, "reason bar barAddress"), player: id });
  }

  /** Makes another player the host. Host only. @param {number} id */
  async handOver(id) {
    await this.#inside().request("hand_over", { player: id });
  }

  /** Leaves the room, unless you are out already. */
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

  #acting() {
    const mirror = this.#inside();
    if (this.isSpectator) throw new RoomletError("spectating", "A spectator cannot do this.");
    return mirror;
  }

  /**
   * @param {number} kind @param {number} mode @param {number} key @param {Bytes} bytes
   * @param {{ position?: unknown }} [options]
   */
  #write(kind, mode, key, bytes, options) {
    const mirror = this.#acting();
    const position = point(only(options, "position").position, this.cellSize);
    const frame = encode(
      kind,
      { mode, channel: whole("key", key, 0, FIRST_RESERVED - 1) },
      bytes,
      position,
    );
    if (mode && !this.isHost) {
      throw new RoomletError("not_host", "Only the host may write the room's State.");
    }
    if (!mode && this.me === HOST) {
      throw new RoomletError("not_a_player", "A dedicated host has only the room's State.");
    }
    mirror.write(frame);
  }

  /** @param {number} kind @param {PrivateTo} to @param {number} key @param {Bytes} bytes */
  #writePrivate(kind, to, key, bytes) {
    const [mirror, { mode, peer }] = [this.#inside(), recipient(to)];
    const channel = whole("key", key, 0, mode === FOR_TEAM ? 255 : FIRST_RESERVED - 1);
    const frame = encode(kind, { mode, channel, peer }, bytes);
    if (!this.isHost) throw new RoomletError("not_host", "Only the host may write private State.");
    if (!this.guarded) {
      throw new RoomletError("not_guarded", "Only a guarded room has private State.");
    }
    if (mode === FOR_PLAYER && !memberOf(this, peer)) {
      // An exception would cut the server's handler short, whenever a player left at the right moment.
      if (this.mode) return;
      throw new RoomletError("player_not_found", "There is no such player in the room.");
    }
    mirror.write(frame);
  }
}

/** @param {any} to */
function recipient(to) {
  if (typeof to === "number") return { mode: FOR_PLAYER, peer: whole("to", to, 1, 2 ** 31 - 1) };
  // A player has a team too, and must not be taken for it.
  if (to?.team !== undefined && to.id === undefined) {
    return { mode: FOR_TEAM, peer: whole("to", to.team, 0, 255) };
  }
  throw new RoomletError("bad_field", '"to" must be a player\'s id, or { team }.', "to");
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
  if (to === "near") return { mode: 5 };
  if (to?.near !== undefined) return { mode: 5, peer: id(to.near) };
  const message =
    '"to" must be "others", "all", "host", "near", an id, { except }, { team } or { near }.';
  throw new RoomletError("bad_field", message, "to");
}
