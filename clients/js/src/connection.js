import { RoomletError, closedError, quitError, tooOldError } from "./error.js";
import { catchUp, notice } from "./gap.js";
import { Mirror } from "./mirror.js";
import { Requests } from "./requests.js";
import { Room } from "./room.js";
import { Session } from "./session.js";

/** @import { Properties } from "./types.js" */
/** @import { Frame } from "./wire.js" */

/**
 * @typedef {{ name?: string, properties?: Properties }} Profile How a player appears.
 * @typedef {Profile & { game: string, version?: string, device: string, ticket?: string,
 *   allowGaps?: boolean, holdMs?: number, webTransport?: boolean }} Hello
 */

/** One relay, from the hello to the end: its requests, its news, and the room that it gives. */
export class Connection {
  /** @type {(event: string, ...args: any[]) => void} Gets the events of a Client. */
  notify = () => {};
  /** @type {(notice: any) => void} */
  onNotice = () => {};
  /** @type {(mirror: Mirror) => Room} A server's rooms can do more. */
  makeRoom = (mirror) => new Room(mirror);
  #requests;
  #profile;
  /** @type {Mirror | null} */
  #mirror = null;
  /** @type {(() => void)[] | null} Input that waits until the game could listen. */
  #held = [];
  /** @type {(() => void)[]} News that came while a reload's room was loading. */
  #news = [];
  /** @type {Frame[] | null} What has come since a gap, until its snapshot is whole. */
  #afterGap = null;
  /** @type {{ resolve(): void, reject(error: Error): void } | null} */
  #opening = null;
  #seatIsKept = false;
  #clockIsSet = false;
  #closed = false;

  /** @param {import("./traffic.js").CountedNetwork} network @param {string} url @param {Hello} hello */
  constructor(network, url, hello) {
    this.url = url;
    this.#profile = changed({}, hello);
    this.session = new Session(network, url, hello, {
      welcome: ({ inRoom }) => (this.#seatIsKept ||= inRoom),
      pong: () => this.#pong(),
      frame: (frame) =>
        this.#run(() => {
          this.#receive(frame);
          if (frame.json?.type === "join") this.#raiseRates();
        }),
      acked: (frames) =>
        this.#run(() => {
          this.#mirror?.acked(frames);
          this.#requests.acked(frames);
          this.#raiseRates();
        }),
      gap: (inRoom) => this.#run(() => (inRoom ? (this.#afterGap = []) : this.#closeGap([]))),
      status: (status) =>
        this.#run(() => {
          if (this.#mirror) this.#mirror.resuming = true;
          this.notify(status);
        }),
      end: (error) => (this.#opening ? this.#end(error) : this.#run(() => this.#end(error))),
    });
    this.#requests = new Requests(this.session);
  }

  /**
   * Resolves once the clock is set, and the room of a kept seat is whole.
   * @param {number} timeoutMs @param {string} [savedToken] @returns {Promise<void>}
   */
  open(timeoutMs, savedToken) {
    const { url } = this;
    const late = new RoomletError("connect_timeout", `${url} did not answer in ${timeoutMs} ms.`);
    const timer = setTimeout(() => this.#end(late), timeoutMs);
    return new Promise((resolve, reject) => {
      const settled = () => (clearTimeout(timer), (this.#opening = null));
      this.#opening = {
        resolve: () => (settled(), resolve()),
        reject: (error) => (settled(), reject(error)),
      };
      try {
        this.session.open(savedToken);
      } catch (error) {
        this.#end(new RoomletError("connect_failed", `Could not connect to ${url} (${error}).`));
      }
    });
  }

  /** @returns {Room | null} */
  get room() {
    return this.#mirror?.live ? this.#mirror.room : null;
  }

  /** Whether the player has asked to leave their last room. */
  get isLeaving() {
    return Boolean(this.#mirror?.leaving);
  }

  /** @returns {Profile} */
  get profile() {
    const { name, properties } = this.room?.players.get(this.room.me) ?? this.#profile;
    return { name, properties };
  }

  get account() {
    return this.session.account;
  }

  get limits() {
    return this.session.limits;
  }

  get clock() {
    return this.session.clock;
  }

  get usesUdp() {
    return this.session.usesUdp;
  }

  /** @param {Profile} changes */
  async update(changes) {
    await this.request("update_player", changes);
    this.#profile = changed(this.#profile, changes);
  }

  /** @param {string} type @param {object} fields @returns {Promise<Room>} */
  async enter(type, fields) {
    // An older relay would ignore these options.
    const { mode, spectate, maxSpectators, tickRate } = /** @type {any} */ (fields);
    if ((mode || spectate || maxSpectators) && !this.session.hasMatches) throw tooOldError();
    if (tickRate && !this.session.hasTicks) throw tooOldError();
    if (type !== "return") return this.request(type, fields, { enters: true });
    throw new RoomletError("room_not_found", "Only a hub remembers where a player was.");
  }

  /** @param {object} filter */
  list(filter) {
    return this.request("list", filter);
  }

  /** @param {string} type @param {object} [fields] @param {import("./requests.js").Handling} [how] */
  request(type, fields, how) {
    return this.#closed ? Promise.reject(closedError()) : this.#requests.send(type, fields, how);
  }

  /** @param {RoomletError} [cause] What the room and open requests are told. */
  close(cause) {
    this.session.quit();
    this.#end(null, cause);
  }

  /** Not on a change of host: the old one may still be listed, but the relay does not count it. */
  #raiseRates() {
    const { room } = this;
    if (room?.isHost) this.session.raiseRates(room.players.size + room.spectators.size - 1);
  }

  #pong() {
    if (this.#clockIsSet || !this.#opening) return;
    this.#clockIsSet = true;
    if (this.#seatIsKept) {
      this.#requests.onEntered = this.#opening.resolve;
      this.#release();
    } else {
      this.#opening.resolve();
      this.#hold([]);
    }
  }

  /** @param {Frame} frame */
  #receive(frame) {
    if (this.#afterGap) {
      this.#afterGap.push(frame);
      if (["synced", "left"].includes(frame.json?.type)) this.#closeGap(this.#afterGap);
    } else {
      if (!this.#requests.receive(frame)) this.#hear(frame);
      this.#openRoom();
    }
  }

  /** Brings the game's room up to date, or ends it. @param {Frame[]} frames */
  #closeGap(frames) {
    this.#afterGap = null;
    const [mirror, room] = [this.#mirror, this.room];
    mirror?.noteGap();
    const entered = frames.find(({ json }) => json?.type === "entered")?.json;
    const stays = mirror && room && room.code === entered?.code && room.me === entered.me;
    if (!stays) {
      const code = entered ? "teleported" : "gap";
      this.#toRoom(notice("left", { code, message: "You left the room while the link was down." }));
      this.#mirror = null;
    }
    this.#requests.failAcked();
    if (!entered) {
      // A reload may be waiting for its room.
      this.#requests.onEntered = null;
      this.#opening?.resolve();
    }
    for (const frame of stays ? catchUp(mirror, entered, frames) : frames) {
      this.#run(() => this.#receive(frame));
    }
    this.#run(() => this.notify("gap"));
  }

  /** @param {Frame} frame */
  #hear(frame) {
    const { json } = frame;
    if (json?.type === "entered") {
      this.#mirror = new Mirror(json, this);
    } else if (json?.type === "announcement" || json?.type === "stopping") {
      const tell = () =>
        this.notify(json.type, json.type === "stopping" ? json.stopsAt : json.text);
      if (this.#opening) this.#news.push(tell);
      else tell();
    } else {
      if (json) this.onNotice(json);
      this.#toRoom(frame);
    }
  }

  /** @param {Frame} frame */
  #toRoom(frame) {
    if (frame.json?.type === "left") {
      this.#profile = this.profile;
      this.#requests.abandonRoom();
    }
    this.#mirror?.receive(frame);
  }

  /** Hands a whole room to whoever asked for it, or else to the listeners. */
  #openRoom() {
    const mirror = this.#mirror;
    if (!mirror?.synced || mirror.opened || this.#closed) return;
    const asker = this.#requests.onEntered;
    if (!asker && this.#requests.isEntering) return;
    this.#requests.onEntered = null;
    const early = mirror.early.splice(0).map((frame) => () => this.#toRoom(frame));
    this.#hold([mirror.open(), ...early, ...this.#news.splice(0)]);
    if (asker) asker(mirror.room);
    else this.notify("teleported", mirror.room);
  }

  /** @param {() => void} step */
  #run(step) {
    if (this.#held) this.#held.push(step);
    else if (!this.#closed) step();
  }

  /**
   * Holds input for one task, in which the code after an `await` adds its listeners.
   * A timer would do, but hidden tabs delay those.
   * @param {(() => void)[]} steps
   */
  #hold(steps) {
    this.#held = steps.concat(this.#held ?? []);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => (port1.close(), this.#release());
    port2.postMessage(0);
  }

  #release() {
    const steps = this.#held ?? [];
    this.#held = null;
    for (const step of steps) this.#run(step);
  }

  /** @param {RoomletError | null} error */
  #end(error, cause = error ?? quitError()) {
    if (this.#closed) return;
    this.#closed = true;
    this.#profile = this.profile;
    if (error) this.session.hangUp();
    this.#opening?.reject(cause);
    this.#requests.failAll(cause);
    this.#mirror?.end(cause);
    this.notify("closed", error);
  }
}

/** Merges as a relay does. @param {Profile} profile @param {Profile} changes @returns {Profile} */
export function changed(profile, { name, properties }) {
  const entries = Object.entries({ ...profile.properties, ...properties });
  return {
    name: String(name ?? profile.name ?? "").trim(),
    properties: Object.fromEntries(entries.filter(([, value]) => value !== null)),
  };
}
