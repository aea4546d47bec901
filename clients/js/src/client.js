import { ROOM_OPTIONS, normal, only, roomOptions, trimmed } from "./checks.js";
import { Emitter, emit } from "./emitter.js";
import { RoomletError, refusers, tooOldError } from "./error.js";

/** @import { Connection } from "./connection.js" */
/** @import { Room } from "./room.js" */
/** @import { ClientEvents, Cursor, Limits, Listing } from "./types.js" */
/** @import { Matchmaker } from "./matchmaker.js" */
/** @import { Party } from "./party.js" */
/** @import { Properties, RoomOptions, Stats, Teleport, Wait } from "./types.js" */

/**
 * @typedef {Pick<Connection, "notify" | "room" | "profile" | "account" | "limits" | "clock" |
 *   "usesUdp" | "update" | "enter" | "list" | "close"> &
 *   { matchmaker?: Matchmaker, session?: Connection["session"] }} Link
 *   A relay's Connection, or a hub's Router.
 */

const ENTER_OPTIONS = `${ROOM_OPTIONS} teleport`;
const CREATE_OPTIONS = `mode ${ENTER_OPTIONS}`;
const MATCH_OPTIONS = CREATE_OPTIONS.replace(" private password", "");
/** How many matches a quick match tries, before it opens one. */
const MATCH_TRIES = 8;
/** What can become of a match while a player waits for its server. */
const MOVED_ON = ["room_closed", "room_started", "room_locked"];

/** The way in for `stayConnected`, which a game may not use. @type {WeakMap<Client, Link>} */
export const links = new WeakMap();

/** A player, on a relay or a hub. @extends {Emitter<ClientEvents>} */
export class Client extends Emitter {
  #link;
  #totals;

  /**
   * Use `connect`.
   * @param {Link} link @param {import("./traffic.js").Totals} totals @param {() => void} forgetSeat
   * @param {import("./hub.js").Hub | null} hub
   */
  constructor(link, totals, forgetSeat, hub) {
    super(
      "reconnecting reconnected gap closed announcement stopping teleported waitChanged followFailed",
    );
    this.#link = link;
    links.set(this, link);
    this.#totals = totals;
    /** The account and its saves, or `null` on a plain relay. @readonly */
    this.hub = hub;
    link.notify = (event, ...args) => {
      if (event === "closed") forgetSeat();
      emit(this, event, ...args);
    };
  }

  /** The room that you are in. @returns {Room | null} */
  get room() {
    return this.#link.room;
  }

  /** The party that you are in. @returns {Party | null} */
  get party() {
    return this.#link.matchmaker?.party ?? null;
  }

  /** Your wait in a queue, or your party's. @returns {Wait | null} */
  get wait() {
    return this.#link.matchmaker?.wait ?? null;
  }

  /** What room-mates see. */
  get name() {
    return this.#link.profile.name ?? "";
  }

  /** Who the ticket or the hub says that you are, or `null`. */
  get account() {
    return this.#link.account;
  }

  /** The relay's limits. On a hub, they are the defaults until the first room. @returns {Limits} */
  get limits() {
    return this.#link.limits;
  }

  /**
   * The round-trip time on the WebSocket, in ms. It rises while the relay slows this client down
   * for a slow reader, but `now()` stays right. On a hub, it is 0 until the first room.
   */
  get rtt() {
    return this.#link.clock.rtt;
  }

  /**
   * Whether State and unreliable events go in datagrams now, by WebTransport. They take the
   * WebSocket while no datagram has been answered for 2 s, while the tab is hidden, and when a
   * datagram has waited 100 ms to leave. So does all that is sent together with a request, a
   * deletion, a message of over 988 bytes (980 with a position), or 32 KiB at once.
   *
   * A session that fails, or is silent for 10 s, is dialled again after 4 s, and then twice as late
   * each time, up to about 4 minutes. A resume dials at once. The browser may log each failure.
   * For `localhost`, the client tries `127.0.0.1` and then `[::1]`.
   */
  get usesUdp() {
    return this.#link.usesUdp;
  }

  /** What this client has sent and received since `connect`, and how its link is now. @returns {Stats} */
  stats() {
    const { session } = this.#link;
    const path = this.usesUdp ? "webtransport" : session?.isOnline ? "websocket" : null;
    const bytesWaiting = session?.outbox.waitingBytes ?? 0;
    return { ...this.#totals, bytesWaiting, path, rtt: this.rtt };
  }

  /**
   * The clock that all players of a relay share, in ms. On one relay it never runs backwards. On a
   * hub each relay has its own, so it can jump as you enter a room.
   */
  now() {
    return this.#link.clock.now();
  }

  /** Changes how you appear. @param {{ name?: string, properties?: Properties }} changes */
  async update(changes) {
    await this.#link.update(only(changes, "name properties"));
  }

  /**
   * Opens a room, as its host. With a `mode`, it opens a match that the game's server runs.
   * @param {RoomOptions & Teleport & { mode?: string }} [options]
   */
  async create(options) {
    return this.#enter("create", roomOptions(options, CREATE_OPTIONS));
  }

  /**
   * Joins a room by its code, in any letter case. A newer `ticket` of the same account can open a
   * room that the first does not cover.
   * @param {string} code
   * @param {{ password?: string, ticket?: string, spectate?: boolean } & Teleport} [options]
   */
  async join(code, options) {
    const { ticket, ...rest } = roomOptions(options, "password ticket spectate teleport");
    const fields = { ...rest, ticket: trimmed(ticket), code: normal(code, "NFKC") };
    return this.#link.enter("join", fields);
  }

  /**
   * Joins the room of a name, or opens it.
   * @param {string} name @param {RoomOptions & Teleport} [options]
   */
  async joinOrCreate(name, options) {
    const fields = { ...roomOptions(options, ENTER_OPTIONS), name: normal(name) };
    return this.#link.enter("join_or_create", fields);
  }

  /**
   * Joins a public room that has this `mode`, `properties` and `maxPlayers`, or opens one.
   * @param {Omit<RoomOptions, "private" | "password"> & Teleport & { mode?: string }} [options]
   */
  async quickMatch(options) {
    const fields = only(options, MATCH_OPTIONS);
    if (!fields.mode) return this.#link.enter("quick_match", fields);
    /** @type {string[]} */
    const except = [];
    for (let tries = 0; tries < MATCH_TRIES; tries++) {
      try {
        return await this.#enter("quick_match", { ...fields, except });
      } catch (/** @type {any} */ error) {
        const refuser = refusers.get(error);
        if (refuser) except.push(refuser);
        else if (!MOVED_ON.includes(error.code)) throw error;
      }
    }
    return this.#enter("create", fields);
  }

  /**
   * Enters the room where a hub last saw you, or else your last world. With neither, or on a
   * plain relay, it rejects with `room_not_found`. See the room's `returnPosition`.
   * @param {{ password?: string }} [options]
   */
  async returnToRoom(options) {
    return this.#link.enter("return", roomOptions(options, "password"));
  }

  /**
   * Lists a page of public rooms. For the next page, pass `next` as `after`, until it is `null`.
   * `limit` is 20 by default, and up to 100.
   * @param {{ mode?: string, properties?: Properties, after?: Cursor | null, limit?: number }} [options]
   * @returns {Promise<{ rooms: Listing[], next: Cursor | null }>}
   */
  async list(options) {
    return this.#link.list(only(options, "mode properties after limit"));
  }

  /**
   * Waits in a hub's queue, with the party if you lead one, and enters the room that it makes. It
   * works from inside a room too. If a match is called off before you have entered, the wait goes on.
   *
   * It rejects with `entering` if you are waiting already, and with `queue_not_found`,
   * `not_leader`, `party_too_large`, `member_away` or `too_many_no_shows`. `room_full` means that
   * the queue's mode has fewer seats than its teams need.
   * @param {string} name @param {{ properties?: Properties }} [options] @returns {Promise<Room>}
   */
  async queue(name, options) {
    return this.#matchmaker.queue({ ...only(options, "properties"), queue: name });
  }

  /** Cancels your wait, or your party's. */
  async leaveQueue() {
    await this.#matchmaker.leaveQueue();
  }

  /**
   * Makes a party that follows you into rooms and queues, and leaves any other. Its members need the
   * same `game` and `version`. Your quick matches then pass over rooms that cannot seat them all.
   */
  async createParty() {
    return /** @type {Party} */ (await this.#matchmaker.askForParty("/party/create"));
  }

  /** Joins a party by its code, in any letter case, and leaves any other. @param {string} code */
  async joinParty(code) {
    return /** @type {Party} */ (await this.#matchmaker.askForParty("/party/join", { code }));
  }

  /**
   * After a reload, resolves to the party that the account is still in, or `null`. If the party is
   * waiting in a queue, its room comes by `teleported`.
   */
  async restoreParty() {
    return this.#matchmaker.askForParty("/matchmaking/status");
  }

  /**
   * Gives up the seat after all that was sent, leaves any party, and disconnects. While the link
   * is down it drops what is queued, and the seat expires. Open requests reject with `quit`.
   */
  close() {
    this.#link.close();
  }

  get #matchmaker() {
    if (this.#link.matchmaker) return this.#link.matchmaker;
    throw new RoomletError("unknown_request", "Only a hub has parties and queues.");
  }

  /**
   * @param {string} type
   * @param {{ mode?: string, tickRate?: number | null, password?: string, except?: string[] }} fields
   */
  async #enter(type, fields) {
    const room = await this.#link.enter(type, fields);
    // An older hub ignores these options, and the room is then not what was asked for.
    if (fields.mode ? !room.mode : fields.tickRate && !room.tickRate) {
      await room.leave();
      throw tooOldError();
    }
    return room;
  }
}
