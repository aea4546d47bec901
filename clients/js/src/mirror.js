import { emit } from "./emitter.js";
import { errorFrom, gapError } from "./error.js";
import { MatchChannel } from "./match-channel.js";
import { PrivateState } from "./private-state.js";
import { Ticker } from "./ticker.js";
import { DELETE, EVENT, HEADER_BYTES, HOST, OF_ROOM, STATE, UNRELIABLE } from "./wire.js";
import {
  FIRST_RESERVED,
  REQUEST,
  channelOf,
  isPrivate,
  peerOf,
  privateId,
  splitState,
  stateId,
} from "./wire.js";

/** @import { Room } from "./room.js" */
/** @import { Player, Position } from "./types.js" */
/** @import { Frame } from "./wire.js" */

/**
 * @template T @typedef {{ -readonly [K in keyof T]: T[K] }} Mutable
 */
/**
 * @typedef {{ state: Map<number, Uint8Array> }} HasState
 * @typedef {Mutable<Omit<Room, "state" | "players" | "spectators" | "keysInView">> & HasState &
 *   Record<"players" | "spectators", Map<number, Mutable<Omit<Player, "state">> & HasState>> & {
 *   keysInView: Set<number> }} Writable A Room, which a game can only read.
 */

export const FIELDS = `code name status startedAt maxPlayers private locked hasPassword
  joinAfterStart hostMigration hostGraceMs properties cellSize standing dedicated hostOnly
  guarded hostAway tickRate`.split(/\s+/);

const MEMBER_EVENTS = new Map(
  Object.entries({ join: "Joined", player: "Changed", away: "Away", back: "Back", leave: "Left" }),
);

/** Keeps a Room in step with the relay, and tells its listeners. */
export class Mirror {
  /** @type {(notice: any) => void} Only a match's server sets these two. */
  onApplicant = () => {};
  /** @type {(frame: Frame) => void} */
  onRequest = () => {};
  /** @type {number | null} The rate of a server's ticks, if its relay has none. */
  fallbackTickRate = null;
  synced = false;
  /** Whether the game has the room, and is still in it. */
  live = false;
  /** @type {Promise<unknown> | null} */
  leaving = null;
  opened = false;
  /** @type {Frame[]} What came before the game had the room, and is no part of the snapshot. */
  early = [];
  /** @type {Map<number, Uint8Array>} Our unacknowledged writes, which older values may cross. */
  #written = new Map();
  /** @type {WeakMap<Uint8Array, Position>} By value, so that each goes when its value does. */
  #positions = new WeakMap();
  /** From a drop until the relay has sent all State again. */
  resuming = false;
  /** @type {Frame[] | null} Held back, so that a new host has the room's State before it acts. */
  #deferred = null;

  /** @type {Ticker | null} */
  #ticker;
  #connection;
  /** @type {Writable} */
  #room;

  /** @param {any} entered @param {import("./connection.js").Connection} connection */
  constructor(entered, connection) {
    this.#connection = connection;
    this.session = connection.session;
    const { me, host, mode = null, maxSpectators = 0 } = entered;
    /** @type {Room} */
    this.room = Object.assign(connection.makeRoom(this), { me, host, mode, maxSpectators });
    this.matchChannel = new MatchChannel(this.room, this.session);
    this.#room = /** @type {any} */ (this.room);
    this.privateState = new PrivateState(this.room);
    this.#settings(entered);
    this.session.keepPace(entered.hostGraceMs);
    const { tickRate: rate = this.fallbackTickRate, tickPhaseUs: phaseUs = 0 } = entered;
    const schedule = { rate, phaseUs, isDedicatedHost: me === HOST };
    this.#ticker = rate && new Ticker(this.session.clock, schedule, (number) => this.#tick(number));
  }

  /** Ticks run only from the first listener on, so a game that ignores them has no timer. */
  startTicking() {
    if (this.live) this.#ticker?.start();
  }

  /** @param {string} type @param {object} [fields] @returns {Promise<unknown>} */
  request(type, fields) {
    return this.#connection.request(type, fields, { ofRoom: true });
  }

  /** Hands the room to the game. Returns a function that emits the snapshot's State. */
  open() {
    this.live = this.opened = true;
    const owners = [{ id: HOST, state: this.#room.state }, ...this.#room.players.values()];
    const snapshot = owners.map(({ id, state }) => ({ id, state, entries: [...state] }));
    const secrets = this.privateState.values();
    return () => {
      for (const { id, state, entries } of snapshot) {
        for (const [key, bytes] of entries) {
          if (this.live && state.get(key) === bytes) this.#emitState(id, key, bytes);
        }
      }
      for (const secret of secrets) {
        const isUnchanged = this.privateState.of(secret).get(secret.channel) === secret.body;
        if (this.live && isUnchanged) this.privateState.emit(secret);
      }
    };
  }

  /** @param {Frame} frame */
  receive(frame) {
    const { kind, mode, channel, peer, body, json } = frame;
    const isState = kind === STATE || kind === DELETE;
    const isEvent = kind === EVENT || kind === UNRELIABLE;
    const isView = json?.type === "in_view" || json?.type === "out_of_view";
    if (isEvent && channel >= FIRST_RESERVED && !this.#room.mode) return;
    if (isView && json.key >= FIRST_RESERVED) return;
    const complete = json?.type === "synced" || json?.type === "left";
    if (complete) this.resuming = false;
    if (!this.opened) {
      this.synced ||= complete;
      const isSnapshot = isState || isView || json?.type === "join";
      if (this.synced || !isSnapshot) return void this.early.push(frame);
    } else if (!this.live) {
      return;
    }
    if (this.resuming && json?.type === "host" && json.id === this.#room.me) this.#deferred ??= [];
    const deferred = this.#deferred;
    const isOfRoom = isState ? mode & OF_ROOM : isView && "key" in json;
    if (deferred && !isOfRoom) {
      deferred.push(frame);
      if (!complete) return;
      this.#deferred = null;
      for (const frame of deferred) this.receive(frame);
    } else if (isPrivate(kind, mode)) this.#privateState(frame);
    else if (isState) this.#state(isOfRoom ? HOST : peer, frame);
    else if (isView) this.#view(json);
    else if (isEvent && channel === REQUEST) this.onRequest(frame);
    else if (isEvent && channel >= FIRST_RESERVED) this.matchChannel.receive(frame);
    else if (isEvent) emit(this.#room, "eventReceived", body, peer, channel);
    else if (json) this.#notice(json);
  }

  /** Sends a State or Delete frame, and applies it to our copy. @param {Uint8Array<ArrayBuffer>} frame */
  write(frame) {
    this.session.send(frame, stateId(frame));
    this.#written.set(stateId(frame), frame);
    const [kind, mode] = frame;
    const written = { kind, mode, channel: channelOf(frame), body: frame.slice(HEADER_BYTES) };
    if (isPrivate(kind, mode)) this.privateState.store({ ...written, peer: peerOf(frame) });
    else this.#store(mode & OF_ROOM ? HOST : this.#room.me, written);
  }

  /** @param {Uint8Array | null} [bytes] */
  positionOf(bytes) {
    return (bytes && this.#positions.get(bytes)) ?? null;
  }

  /** @param {Uint8Array[]} frames */
  acked(frames) {
    for (const frame of frames) {
      if (this.#written.get(stateId(frame)) === frame) this.#written.delete(stateId(frame));
    }
  }

  /** After a gap, the snapshot says who the host is, and answers may be lost. */
  noteGap() {
    this.#deferred = null;
    this.matchChannel.failAll(gapError());
  }

  /** @param {Error} error */
  end(error) {
    if (!this.live) return;
    this.live = false;
    this.#ticker?.stop();
    this.session.keepPace();
    this.matchChannel.failAll(error);
    emit(this.#room, "left", error);
  }

  /** @param {number} number */
  #tick(number) {
    // A listener's sends would throw.
    if (this.leaving) return;
    // A dedicated host sends after the tick, when nothing is left to wait for.
    this.session.sendTick(this.#room.me !== HOST, () => {
      if (!emit(this.#room, "tick", number)) this.#ticker?.stop();
    });
  }

  /** @param {number} owner @param {Frame} frame */
  #state(owner, frame) {
    const key = frame.channel;
    if (owner !== HOST && !this.#room.players.has(owner)) return;
    const ours = owner === HOST ? this.#room.isHost : owner === this.#room.me;
    if (ours && this.#written.has(owner === HOST ? key | (1 << 16) : key)) return;
    const bytes = this.#store(owner, frame);
    if (key < FIRST_RESERVED) this.#emitState(owner, key, bytes);
  }

  /** @param {Frame} frame */
  #privateState(frame) {
    const isCrossed = this.#written.has(privateId(frame));
    if (!isCrossed && this.privateState.store(frame)) this.privateState.emit(frame);
  }

  /** Returns the value. @param {number} owner @param {Omit<Frame, "peer">} frame */
  #store(owner, { kind, mode, channel, body }) {
    const player = this.#room.players.get(owner);
    const { state } = player ?? this.#room;
    if (kind === DELETE) return (state.delete(channel), null);
    const [bytes, position] = splitState(mode, body);
    // Of the Godot addon's own keys, only the position is a game's business.
    if (channel < FIRST_RESERVED) state.set(channel, bytes);
    if (position) this.#positions.set(bytes, position);
    if (position && player) player.position = position;
    return bytes;
  }

  /** @param {any} json */
  #view({ type, id, key }) {
    const room = this.#room;
    const inView = type === "in_view";
    const player = room.players.get(id);
    if (player) {
      player.inView = inView;
      if (!inView) player.position = null;
      if (!inView) player.state.clear();
    } else if (inView) {
      room.keysInView.add(key);
    } else {
      room.keysInView.delete(key);
      if (!room.isHost) room.state.delete(key);
    }
    if (player) emit(room, inView ? "playerEnteredView" : "playerExitedView", player);
    else emit(room, inView ? "keyEnteredView" : "keyExitedView", key);
  }

  #forgetUnseenKeys() {
    const { state, keysInView } = this.#room;
    for (const [key, bytes] of state) {
      if (this.positionOf(bytes) && !keysInView.has(key)) state.delete(key);
    }
  }

  /** @param {number} id */
  #newPlayer(id) {
    const { me, cellSize, hostOnly } = this.#room;
    const inView = id === me || me === HOST || !(cellSize || hostOnly);
    return { state: new Map(), position: null, inView };
  }

  /** @param {number} owner @param {number} key @param {Uint8Array | null} bytes */
  #emitState(owner, key, bytes) {
    const room = this.#room;
    const position = this.positionOf(bytes);
    if (owner === HOST && bytes) emit(room, "roomStateChanged", key, bytes, position);
    else if (owner === HOST) emit(room, "roomStateDeleted", key);
    else if (bytes) emit(room, "stateChanged", key, bytes, owner, position);
    else emit(room, "stateDeleted", key, owner);
  }

  /** @param {any} json */
  #settings(json) {
    for (const field of FIELDS) Object.assign(this.#room, { [field]: json[field] ?? null });
    // An older relay does not say.
    this.#room.guarded ??= false;
  }

  /** A spectator has events only for coming and going. @param {any} json */
  #memberNotice(json) {
    const room = this.#room;
    const { type, id, name, team, ready, away, properties } = json;
    const isSpectator = json.spectator || room.spectators.has(id);
    const members = isSpectator ? room.spectators : room.players;
    let member = members.get(id);
    if (type === "join" || type === "player") {
      const { account = null, accountName = null } = json;
      const fields = { id, name, team, ready, away, properties, account, accountName };
      members.set(id, (member = Object.assign(member ?? this.#newPlayer(id), fields)));
    }
    if (!member) return;
    if (type === "away" || type === "back") member.away = type === "away";
    if (type === "leave") members.delete(id);
    if (type === "leave" || id === room.me) this.privateState.prune();
    const event = (isSpectator ? "spectator" : "player") + MEMBER_EVENTS.get(type);
    emit(room, event, member, ...(type === "leave" ? [json.code] : []));
  }

  /** @param {any} json */
  #notice(json) {
    const room = this.#room;
    const { type, id } = json;
    if (MEMBER_EVENTS.has(type)) return this.#memberNotice(json);
    switch (type) {
      case "applicant":
        return this.onApplicant(json);
      case "host_lost":
        return emit(room, "hostLost");
      case "host":
        if (room.isHost && id !== room.me && room.cellSize) this.#forgetUnseenKeys();
        room.host = id;
        return emit(room, "hostChanged", id);
      case "room":
        this.#settings(json);
        return emit(room, "changed");
      case "start":
        room.status = "started";
        room.startedAt = json.startedAt;
        return emit(room, "started");
      case "finish":
        room.status = "waiting";
        room.startedAt = null;
        for (const player of room.players.values()) player.ready = false;
        return emit(room, "finished");
      case "left":
        return this.end(errorFrom(json));
      case "error":
        return emit(room, "refused", errorFrom(json)) || console.error(errorFrom(json));
    }
  }
}
