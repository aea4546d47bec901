// The entry point `roomlet/operator`. A game never loads it.

import { CHANGES, ROOM_OPTIONS, normal, only, roomOptions } from "./checks.js";
import { connectRelay } from "./connect.js";
import { Emitter, emit } from "./emitter.js";
import { RoomletError, errorFrom, tooOldError } from "./error.js";
import { fromRecords, toRecords } from "./snapshot.js";
import { gameOf } from "./ticket.js";
import { RECORD } from "./wire.js";

/** @import { ConnectOptions } from "./types.js" */
/** @import { Room } from "./room.js" */
/** @import { Changes, Listing, Position, RoomOptions } from "./types.js" */
/** @import { Frame } from "./wire.js" */

/**
 * @typedef {{ number: number, protocol: "native" | "classic", playerCount: number, game?: string,
 *   version?: string } & Partial<Listing>} RoomRecord
 * @typedef {{ number: number, protocol: "native" | "classic", name: string, address: string,
 *   room: number | null, game?: string, version?: string, account?: string | null,
 *   device?: string, away?: boolean, id?: number, position?: Position | null }} PlayerRecord
 * @typedef {{ account?: string, address?: string, device?: string }} Identity
 * @typedef {RoomOptions & { standing?: boolean, hostOnly?: boolean, guarded?: boolean }} HostOptions
 * @typedef {number | { number: number } | { code: string }} WhichRoom
 * @typedef {import("./snapshot.js").Snapshot} Snapshot
 */

const HOST_OPTIONS = `standing hostOnly guarded ${ROOM_OPTIONS}`;
/** A restore waits for the relay after so much, which keeps a large one within the queue's limit. */
const BATCH_BYTES = 256 << 10;

/**
 * Connects to a relay with an operator's ticket. The other options are those of `connect` but
 * `allowGaps`, and `game` is by default the ticket's. A ticket that names a game sees only that
 * game, in the `version` that is given here.
 * @param {string | URL} address
 * @param {Partial<Omit<ConnectOptions, "allowGaps">> & { ticket: string }} options
 */
export async function connectOperator(address, options) {
  if (/** @type {Partial<ConnectOptions>} */ (options)?.allowGaps) {
    const message = "An operator cannot allow gaps, since a watch would miss changes.";
    throw new RoomletError("bad_field", message, "allowGaps");
  }
  const game = options?.game ?? gameOf(options?.ticket);
  const link = await connectRelay(address, { storage: null, ...options, game: game ?? "operator" });
  return new Operator(link, Boolean(game));
}

/** Sees and moderates a relay, or one game on it. Rooms and players are named by their `number`. */
export class Operator {
  #request;
  #session;
  #hasGame;
  /** @type {Promise<unknown>} Records go to the room that was named last, so restores take turns. */
  #restoring = Promise.resolve();
  /** @type {Promise<Watch> | undefined} */
  #watch;
  /** @type {((notice: any) => void) | undefined} */
  #onNotice;

  /** Use `connectOperator`. @param {Awaited<ReturnType<typeof connectRelay>>} link @param {boolean} hasGame */
  constructor({ client, connection }, hasGame) {
    const { session } = connection;
    connection.onNotice = (notice) => this.#onNotice?.(notice);
    if (!session.isOperator) {
      client.close();
      const message = "The ticket is not an operator's, or the relay has no key.";
      throw new RoomletError("not_operator", message);
    }
    this.#request = connection.request.bind(connection);
    this.#session = session;
    this.#hasGame = hasGame;
    /** An ordinary client: it resumes after a drop, and emits `closed` at the end. @readonly */
    this.client = client;
  }

  /** Every room, private ones too. @returns {Promise<RoomRecord[]>} */
  rooms() {
    return this.#listAll("op_rooms");
  }

  /** Every player. @returns {Promise<PlayerRecord[]>} */
  players() {
    return this.#listAll("op_players");
  }

  /** Resolves to a picture of the relay that keeps itself up to date. */
  watch() {
    return (this.#watch ??= this.#startWatching().catch((error) => {
      this.#watch = this.#onNotice = undefined;
      throw error;
    }));
  }

  /**
   * Ends a player's session, but does not keep them out. `reason` becomes their error's message.
   * @param {number} player @param {{ reason?: string }} [options]
   */
  async kick(player, options) {
    await this.#request("op_kick", { ...only(options, "reason"), player });
  }

  /**
   * Removes the players who match any of `account`, `address` and `device`, and keeps them out.
   * The ban lasts for `seconds`, or until the relay stops without `--keep-rooms`.
   * @param {Identity & { reason?: string, seconds?: number }} options
   */
  async ban(options) {
    await this.#request("op_ban", only(options, "account address device reason seconds"));
  }

  /** Lifts a ban. @param {Identity} options */
  async unban(options) {
    await this.#request("op_unban", only(options, "account address device"));
  }

  /**
   * Enters a room of the connection's game as its dedicated host, and opens it if need be. A
   * connection hosts one room. For a room that exists, the options that `room.update` takes are
   * applied, and any other that differs gets `name_taken`.
   * @param {string} name @param {HostOptions} [options] @returns {Promise<Room>}
   */
  async host(name, options) {
    const fields = { ...roomOptions(options, HOST_OPTIONS), name: normal(name) };
    this.#needGame();
    this.#checkRelay(options);
    return this.#request("op_host", fields, { enters: true });
  }

  /**
   * Opens a room without entering it. Unless it is `standing`, it closes if nobody enters within
   * the relay's `holdMs`.
   * @param {string} name
   * @param {HostOptions & { dedicated?: boolean, game?: string, version?: string, code?: string }} [options]
   * @returns {Promise<RoomRecord & Listing>}
   */
  async open(name, options) {
    const fields = roomOptions(options, `game version code dedicated ${HOST_OPTIONS}`);
    if (!fields.game) this.#needGame();
    this.#checkRelay(options);
    const code = normal(fields.code, "NFKC");
    return (await this.#request("op_open", { ...fields, code, name: normal(name) })).rooms[0];
  }

  /** Changes a room's settings. @param {WhichRoom} room @param {Changes} changes */
  async updateRoom(room, changes) {
    await this.#request("op_update", {
      ...roomOptions(changes, CHANGES),
      room: await this.#numberOf(room),
    });
  }

  /** The room's own State at one moment, fit for `JSON.stringify`. @param {WhichRoom} room */
  async exportState(room) {
    /** @type {Frame[]} */
    const records = [];
    /** @param {Frame} frame */
    const take = (frame) => frame.kind === RECORD && records.push(frame) > 0;
    await this.#request("op_export", { room: await this.#numberOf(room) }, { take });
    return fromRecords(records);
  }

  /**
   * Replaces the room's own State with an export. One that cannot be read gets `bad_snapshot`, and
   * changes nothing. If the relay refuses a key, this rejects, and the room is partly restored.
   * @param {WhichRoom} room @param {Snapshot} snapshot
   */
  async restoreState(room, snapshot) {
    const records = toRecords(snapshot, this.client.limits.bodyBytes);
    const restored = this.#restoring.then(async () => {
      await this.#request("op_restore", { room: await this.#numberOf(room) });
      while (records.length) {
        let bytes = 0;
        const last = records.findIndex(({ length }) => (bytes += length) >= BATCH_BYTES);
        await this.#sendRecords(records.splice(0, last + 1 || records.length));
      }
    });
    this.#restoring = restored.catch(() => {});
    await restored;
  }

  /** Puts a room's players out. @param {WhichRoom} room @param {{ reason?: string }} [options] */
  async closeRoom(room, options) {
    await this.#request("op_close", {
      ...only(options, "reason"),
      room: await this.#numberOf(room),
    });
  }

  /**
   * Tells everyone, or one game or room.
   * @param {string} text @param {{ game?: string, room?: WhichRoom }} [options]
   */
  async announce(text, options) {
    const { game, room } = only(options, "game room");
    await this.#request("op_announce", { game, room: await this.#numberOf(room), text });
  }

  /** Disconnects. */
  close() {
    this.client.close();
  }

  #needGame() {
    if (this.#hasGame) return;
    const message = 'Name the room\'s game: give "game" to connectOperator.';
    throw new RoomletError("bad_field", message, "game");
  }

  /** An older relay would ignore these options, and open a room without. @param {HostOptions} [options] */
  #checkRelay(options) {
    if (options?.tickRate && !this.#session.hasTicks) throw tooOldError();
    if (options?.guarded && !this.#session.hasMatches) {
      throw new RoomletError("unknown_request", "This relay is too old to have guarded rooms.");
    }
  }

  /** A Room knows only its code. @param {any} room @returns {Promise<number>} */
  async #numberOf(room) {
    if (room?.number !== undefined || !room?.code) return room?.number ?? room;
    const found = (await this.rooms()).find(({ code }) => code === room.code);
    if (found) return found.number;
    throw new RoomletError("room_not_found", `No room has the code ${room.code}.`);
  }

  /** @param {Uint8Array<ArrayBuffer>[]} records */
  async #sendRecords(records) {
    /** @type {RoomletError | undefined} */
    let refusal;
    /** @param {Frame} frame */
    const take = ({ json, channel }) => {
      if (channel || json.type !== "error") return false;
      refusal ??= errorFrom(json);
      return true;
    };
    // An error notice names no frame. Between these two answers, it can only be about a Record.
    const fence = (how = {}) => this.#request("list", { limit: 1 }, how);
    const before = fence().catch(() => {});
    for (const record of records) this.#session.send(record);
    await Promise.all([before, fence({ take })]);
    if (refusal) throw refusal;
  }

  /** @param {string} type */
  async #listAll(type) {
    const records = [];
    let after = null;
    do {
      const page = await this.#request(type, { after });
      records.push(...page.rooms);
      after = page.next;
    } while (after !== null);
    return records;
  }

  async #startWatching() {
    // A notice may be newer than the page that has its subject, so all are applied after the lists.
    /** @type {any[]} */
    const early = [];
    this.#onNotice = (notice) => early.push(notice);
    await this.#request("op_watch");
    const watch = new Watch(await this.rooms(), await this.players());
    this.#onNotice = (notice) => apply(watch, notice);
    early.forEach(this.#onNotice);
    return watch;
  }
}

/**
 * @typedef {Record<"roomChanged" | "roomGone", [room: RoomRecord]> &
 *   Record<"playerChanged" | "playerGone", [player: PlayerRecord]>} WatchEvents
 */

/**
 * A picture of a relay, which follows it. `roomChanged` and `playerChanged` give a record that is
 * new or has changed, and `roomGone` and `playerGone` give its last record.
 * @extends {Emitter<WatchEvents>}
 */
export class Watch extends Emitter {
  /** An Operator makes it. @param {RoomRecord[]} rooms @param {PlayerRecord[]} players */
  constructor(rooms, players) {
    super("roomChanged roomGone playerChanged playerGone");
    /** By number. @readonly @type {ReadonlyMap<number, RoomRecord>} */
    this.rooms = new Map(rooms.map((room) => [room.number, room]));
    /** By number. @readonly @type {ReadonlyMap<number, PlayerRecord>} */
    this.players = new Map(players.map((player) => [player.number, player]));
  }
}

/** @param {Watch} watch @param {any} notice */
function apply(watch, { type, ...record }) {
  const [, kind, gone] = /^op_(room|player)(_gone)?$/.exec(type) ?? [];
  if (!kind) return;
  const records = /** @type {Map<number, object>} */ (
    kind === "room" ? watch.rooms : watch.players
  );
  const last = records.get(record.number);
  if (!gone) {
    records.set(record.number, record);
    emit(watch, `${kind}Changed`, record);
  } else if (records.delete(record.number)) {
    emit(watch, `${kind}Gone`, last);
  }
}
