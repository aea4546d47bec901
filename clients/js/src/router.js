import { Clock } from "./clock.js";
import { Connection, changed } from "./connection.js";
import { RoomletError, closedError, quitError } from "./error.js";
import { postTo } from "./hub.js";
import { Matchmaker } from "./matchmaker.js";
import { OVERTAKEN, PASSING, Patience, SEAT_LOST, pause } from "./retry.js";
import { socketUrl } from "./socket.js";
import { DEFAULT_LIMITS } from "./wire.js";

/** @import { Hello, Profile } from "./connection.js" */
/** @import { Room } from "./room.js" */

/** A hub reopens a world about 12 s after its relay falls silent. */
const RETURN_MS = 30_000;
/** Longer than most resumes take, and well within the hub's 60 entries a minute. */
const ASK_AFTER_MS = 2000;
/** The closes that are about the player, and not about one relay. */
const FINAL = ["logged_in_elsewhere", "banned", "removed", "replaced"];

/** @param {Room} room */
const isWorld = (room) => room.standing && room.name[0] === "@" && !room.isSpectator;

/** Makes a hub's relays look like one: asks the hub where to go, and keeps a Connection there. */
export class Router {
  /** @type {Connection["notify"]} */
  notify = () => {};
  /** @type {(cause: RoomletError) => void} Hears of a room that the player is not taken back to. */
  onRoomLost = () => {};
  clock = new Clock();
  limits = DEFAULT_LIMITS;
  #hub;
  #network;
  #hello;
  #slotOf;
  /** Whose seat the slot is for. A Hub can log in to another account at any time. */
  #slotAccount;
  #timeoutMs;
  #profile;
  /** @type {Connection | null} */
  #connection = null;
  /** @type {Connection | null} Takes the place of that one, once it is in its room. */
  #arriving = null;
  /** @type {Promise<unknown>} Requests take turns, as they do on a relay. */
  #turn = Promise.resolve();
  #life = new AbortController();
  matchmaker = new Matchmaker(this, this.#life.signal);
  /** @type {AbortController | null} While going back to a world unasked. */
  #returning = null;
  /** @type {AbortController | null} From `reconnecting` to `reconnected`. */
  #doubting = null;

  /**
   * @param {import("./hub.js").Hub} hub @param {import("./traffic.js").CountedNetwork} network
   * @param {Hello} hello @param {(account: string | null) => import("./storage.js").Slot} slotOf
   * @param {number} timeoutMs
   */
  constructor(hub, network, hello, slotOf, timeoutMs) {
    this.#hub = hub;
    this.#network = network;
    this.#hello = hello;
    this.#slotOf = slotOf;
    this.#timeoutMs = timeoutMs;
    this.#profile = changed({}, hello);
    this.#slotAccount = hub.account?.id ?? null;
    this.slot = slotOf(this.#slotAccount);
  }

  /** That of the seat, or else the one that the next room will be entered with. */
  get account() {
    return this.#connection?.account ?? this.#hub.account?.id ?? this.#slotAccount;
  }

  get room() {
    return this.#connection?.room ?? null;
  }

  get profile() {
    return this.#connection?.profile ?? this.#profile;
  }

  get session() {
    return this.#connection?.session;
  }

  get usesUdp() {
    return this.#connection?.usesUdp ?? false;
  }

  /** After a reload. A seat that cannot be had is no reason not to connect. */
  async takeKeptSeat() {
    const [url, token] = this.slot.token?.split(" ") ?? [];
    if (!token) return;
    const connection = this.#newConnection(url);
    await connection.open(this.#timeoutMs, token).catch(() => {});
    if (connection.room) return this.#adopt(connection, connection.room);
    connection.close();
    this.slot.save();
  }

  /** @param {Profile} changes */
  update(changes) {
    return this.#inTurn(async () => {
      if (this.#connection) await this.#connection.update(changes);
      else this.#profile = changed(this.#profile, changes);
    });
  }

  /** @param {string} type @param {any} fields @returns {Promise<Room>} */
  enter(type, fields) {
    this.#returning?.abort();
    const { signal } = this.#life;
    return this.#inTurn(async () => {
      const party = (type !== "follow" && this.matchmaker.party?.isLeader) || undefined;
      if (party && fields.locked) {
        const message = "A party cannot follow into a locked room. Lock it once all are in.";
        throw new RoomletError("bad_field", message, "locked");
      }
      const room = await this.#travel(type, { ...fields, party }, signal);
      if (party) void this.#lead(room, fields.password);
      return room;
    });
  }

  /**
   * Asks the hub about this game.
   * @param {string} path @param {object} fields @param {AbortSignal} [signal]
   * @param {number} [holdMs] How long the hub may hold the request.
   */
  ask(path, fields, signal, holdMs) {
    const { game, version } = this.#hello;
    return postTo(this.#hub)(path, { ...fields, game, version }, signal, holdMs).catch((error) => {
      if (error.code === "banned") this.close(error);
      throw error;
    });
  }

  /** @param {object} filter */
  async list(filter) {
    if (this.#life.signal.aborted) throw closedError();
    const { rooms, next } = await this.ask("/rooms/list", filter, this.#life.signal);
    return { rooms, next: next ?? null };
  }

  /** @param {RoomletError} [error] */
  close(error) {
    if (this.#life.signal.aborted) return;
    const cause = error ?? quitError();
    for (const work of [this.#life, this.#returning, this.#doubting]) work?.abort(cause);
    this.matchmaker.close(cause, !error);
    this.#disconnect(cause);
    this.notify("closed", error ?? null);
  }

  /** @template T @param {() => Promise<T>} step @returns {Promise<T>} */
  async #inTurn(step) {
    const { signal } = this.#life;
    if (signal.aborted) throw closedError();
    const done = this.#turn.then(() => (signal.throwIfAborted(), step()));
    this.#turn = done.catch(() => {});
    return done;
  }

  /**
   * The game has the room by now, so that it misses none of its events.
   * @param {Room} room @param {string} [password]
   */
  async #lead(room, password) {
    try {
      await this.matchmaker.lead(room, password);
    } catch (error) {
      if (!room.active) return;
      await room.leave().catch(() => {});
      this.notify("followFailed", error);
    }
  }

  /**
   * @param {string} route @param {any} fields @param {AbortSignal} signal
   * @param {(entry: any) => void} [check] If the game has not asked. @returns {Promise<Room>}
   */
  async #travel(route, { teleport, locked, ...fields }, signal, check) {
    if (this.room?.active === false) await this.room.leave();
    if (this.room && !teleport) {
      throw new RoomletError("already_in_room", "Leave your room first, or teleport.");
    }
    const timeMs = check || route === "return" ? RETURN_MS : this.#timeoutMs;
    const patience = new Patience(timeMs, signal);
    /** @type {string[]} */
    const except = [...(fields.except ?? [])];
    for (;;) {
      let entry;
      try {
        entry = await this.ask(`/rooms/${route}`, { ...fields, except }, signal);
        check?.(entry);
        const room = await this.#go(entry, { password: entry.password, ...fields }, signal);
        Object.assign(room, { returnPosition: entry.position ?? null });
        // A hub cannot open a room locked, since its creator has yet to get in.
        const isNew = room.isHost && room.players.size === 1 && !room.standing;
        if (locked && isNew) room.update({ locked }).catch(() => {});
        return room;
      } catch (/** @type {any} */ error) {
        signal.throwIfAborted();
        const { code } = error;
        const isBarred = code === "barred" && route === "quick_match";
        if (isBarred) except.push(entry?.code);
        const isOvertaken = entry && (isBarred || OVERTAKEN.includes(code));
        if (check ? isOvertaken || PASSING.includes(code) : code === "unavailable") {
          await patience.wait(error);
        } else if (isOvertaken) await patience.renew(error);
        else throw error;
      }
    }
  }

  /**
   * Enters a room, and only then leaves the old one.
   * @param {{ relay: string, ticket: string, code: string }} entry
   * @param {{ password?: string, spectate?: boolean, tickRate?: number }} options
   *   The room is open by now, so `tickRate` only has the Connection check that its relay has ticks.
   * @param {AbortSignal} signal
   */
  async #go({ relay, ticket, code }, { password, spectate, tickRate }, signal) {
    signal.throwIfAborted();
    const url = socketUrl(relay);
    const present = this.#connection;
    if (present?.url === url && present.account === this.#hub.account?.id) {
      const room = await present.enter("join", {
        code,
        password,
        spectate,
        tickRate,
        ticket,
        teleport: true,
      });
      return this.#follow(present, room);
    }
    const connection = (this.#arriving = this.#newConnection(url, ticket));
    const cancel = () => connection.close();
    signal.addEventListener("abort", cancel);
    try {
      await connection.open(this.#timeoutMs);
      const room = await connection.enter("join", { code, password, spectate, tickRate });
      this.#disconnect(new RoomletError("teleported", "You went to another room."));
      signal.throwIfAborted();
      this.#adopt(connection, room);
      return room;
    } catch (error) {
      connection.close();
      throw error;
    } finally {
      signal.removeEventListener("abort", cancel);
      this.#arriving = null;
    }
  }

  /** @param {string} url @param {string} [ticket] */
  #newConnection(url, ticket) {
    return new Connection(this.#network, url, { ...this.#hello, ...this.profile, ticket });
  }

  /** @param {Connection} connection @param {Room} room */
  #adopt(connection, room) {
    this.#connection = connection;
    this.clock = connection.clock;
    this.limits = connection.limits;
    if (connection.account !== this.#slotAccount) {
      this.slot.release(true);
      this.slot = this.#slotOf((this.#slotAccount = connection.account));
    }
    this.slot.save(`${connection.url} ${connection.session.token}`);
    connection.notify = (event, value) => this.#hear(connection, event, value);
    this.#follow(connection, room);
    if (!this.#returning) this.#endDoubt();
  }

  /** @param {RoomletError} [cause] What its room is told. */
  #disconnect(cause) {
    const connection = this.#connection;
    if (!connection) return;
    this.#profile = connection.profile;
    this.#connection = null;
    this.slot.save();
    connection.notify = () => {};
    connection.close(cause);
  }

  /** @param {Connection} connection @param {string} event @param {any} value */
  #hear(connection, event, value) {
    if (event === "closed") {
      // A slow teleport looks like a second login to the hub.
      const isOurs = this.#arriving && value.code === "logged_in_elsewhere";
      if (FINAL.includes(value.code) && !isOurs) this.close(value);
      else this.#lose(value);
    } else if (event === "reconnecting") {
      if (connection.room) this.#doubt(connection.room);
      else this.#lose();
    } else if (event === "reconnected") {
      this.#endDoubt();
    } else {
      this.notify(event, event === "teleported" ? this.#follow(connection, value) : value);
      if (event !== "teleported") return;
      // A server has put the leader there, so the leader stays even if the party does not fit.
      this.matchmaker
        .lead(value)
        .catch((error) => this.#life.signal.aborted || this.notify("followFailed", error));
    }
  }

  #lose(error = new RoomletError("expired", "The room's relay was lost.")) {
    this.#doubting?.abort();
    this.#disconnect(error);
    if (!this.#returning) this.#endDoubt();
  }

  /** Asks the hub about the room while its link is down, so as not to wait for a dead relay. @param {Room} room */
  async #doubt(room) {
    const { signal } = (this.#doubting = new AbortController());
    this.notify("reconnecting");
    const { name, code } = room;
    const [route, fields] = isWorld(room) ? ["join_or_create", { name }] : ["join", { code }];
    let isGone = false;
    while (!isGone && !signal.aborted) {
      isGone = await pause(ASK_AFTER_MS, signal)
        .then(() => this.ask(`/rooms/${route}`, fields, signal))
        .then((entry) => entry.code !== code)
        .catch((error) => error.code === "room_not_found");
    }
    if (!signal.aborted) this.#lose();
  }

  #endDoubt() {
    const doubting = this.#doubting;
    this.#doubting = null;
    doubting?.abort();
    if (doubting && !this.#life.signal.aborted) this.notify("reconnected");
  }

  /** @param {Connection} connection @param {Room} room */
  #follow(connection, room) {
    room.on("left", (cause) => {
      const { code, message } = cause;
      if (code === "teleported") return;
      this.#inTurn(async () => this.room || this.#disconnect(cause)).catch(() => {});
      const isMoved = code === "stopping" || (code === "room_closed" && message === "world_moved");
      const isLost = isMoved || code === "gap" || SEAT_LOST.includes(code);
      if (connection.isLeaving) return;
      if (isLost && isWorld(room)) this.#rejoin(room, isMoved, cause);
      // The game's own listeners hear of `left` first.
      else queueMicrotask(() => this.onRoomLost(cause));
    });
    return room;
  }

  /**
   * Only to a world's next room, and never by `return`: a newer login may be why the seat was lost.
   * @param {Room} old @param {boolean} isMoved @param {RoomletError} cause
   */
  async #rejoin({ name, code, players, me, returnPosition }, isMoved, cause) {
    const { signal } = (this.#returning = new AbortController());
    if (!this.#doubting) {
      this.#doubting = new AbortController();
      this.notify("reconnecting");
    }
    const travel = () =>
      this.#travel("join_or_create", { name, rejoining: code }, signal, (entry) => {
        if (entry.code === code) throw new RoomletError(isMoved ? "unavailable" : "left", "");
        entry.position = players.get(me)?.position ?? returnPosition;
      });
    const room = await this.#inTurn(travel).catch(() => null);
    this.#returning = null;
    if (room?.active) this.notify("teleported", room);
    else if (!room && !signal.aborted) this.onRoomLost(cause);
    this.#endDoubt();
  }
}
