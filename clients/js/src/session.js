import { Clock } from "./clock.js";
import { DatagramQueue } from "./datagram-queue.js";
import { RoomletError, errorFrom } from "./error.js";
import { Outbox, WINDOW_BYTES } from "./outbox.js";
import { Path } from "./path.js";
import { TickBatch } from "./tick-batch.js";
import * as wire from "./wire.js";

const PING_MS = 2000;
/** Three lost pings at the usual rate. */
const SILENCE_MS = 6000;
/** With a hold of the game's own, the fourth lost ping drops the link, and a third of it is left. */
const [PINGS_PER_HOLD, SILENT_PART] = [6, 0.6];
/** Short enough for several tries within a seat's hold. */
const ATTEMPT_MS = 5000;
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [25, 2000];
const [ACK_FRAMES, ACK_BYTES] = [256, 16384];
/** Each Ack costs the relay a read, so these few frames get one only so often. */
const [FEW_FRAMES, FEW_FRAMES_MS] = [32, 100];
const PACE_MS = 20;
/** The closes after which the seat is held for us. */
const DROPS = ["disconnected", "timeout", "stalled"];
const BAD_TOKEN = ["resume_failed", "bad_field", "too_long"];
const COUNTED = [wire.CONTROL, wire.EVENT, wire.DELETE, wire.RECORD];
const BYE = '{"type":"bye"}';

/**
 * @typedef {object} Owner
 * @property {(welcome: { inRoom: boolean }) => void} welcome
 * @property {() => void} pong
 * @property {(frames: Uint8Array[]) => void} acked
 * @property {(frame: wire.Frame) => void} frame
 * @property {(status: "reconnecting" | "reconnected") => void} status
 * @property {(inRoom: boolean) => void} gap
 * @property {(error: RoomletError) => void} end
 */

/** One stream of frames in each direction, over as many sockets as it takes. */
export class Session {
  clock = new Clock();
  limits = /** @type {import("./types.js").Limits} */ ({});
  /** @type {string | null} */
  account = null;
  isOperator = false;
  /** Whether the relay has matches, guarded rooms and spectators. */
  hasMatches = false;
  hasTicks = false;
  /** The secret that resumes it. */
  token = "";
  outbox;
  #network;
  #url;
  #hello;
  #owner;
  /** @type {import("./socket.js").Socket | null} */
  #socket = null;
  /** @type {Path | null} Belongs to the socket. */
  #path = null;
  /** @type {DatagramQueue | null} */
  #datagrams = null;
  /** @type {TickBatch | null} Takes the place of the socket while a tick's listeners run. */
  #batch = null;
  /** The socket, for the frames that a datagram must not pass. */
  #stream = {
    /** @param {Uint8Array<ArrayBuffer>} frame */
    send: (frame) => {
      this.#path?.sentMarks.count(frame[0]);
      this.#write(frame);
    },
    flush: () => this.flush(),
  };
  #online = false;
  /** Lets the relay refuse a late hello from a try that we gave up. */
  #attempt = 0;
  #received = 0;
  #unackedFrames = 0;
  #unackedBytes = 0;
  #ackedAt = -Infinity;
  #holdMs;
  #hasHostRates = false;
  #hostGraceMs = Infinity;
  #silentMs = 0;
  #retryMs = 0;
  #giveUpAt = 0;
  #lastTry = false;
  /** @type {any} The heartbeat while online; otherwise the next try, or its time limit. */
  #timer;
  /** @type {any} */
  #paceTimer;
  #quitting = false;

  /**
   * @param {import("./traffic.js").CountedNetwork} network @param {string} url
   * @param {import("./connection.js").Hello} hello @param {Owner} owner
   */
  constructor(network, url, hello, owner) {
    this.outbox = new Outbox(network.totals);
    this.#network = network;
    this.#url = url;
    this.#hello = hello;
    this.#owner = owner;
    this.#holdMs = hello.holdMs ?? Infinity;
  }

  get isOnline() {
    return this.#online;
  }

  get usesUdp() {
    return this.#path?.works ?? false;
  }

  /** @param {string} [savedToken] That of an earlier page. */
  open(savedToken) {
    const resume = this.token ? { token: this.token, received: this.#received } : {};
    const hello = { type: "hello", protocol: 1, ...this.#hello, token: savedToken, ...resume };
    const attempt = ++this.#attempt;
    const frame = wire.encode(
      wire.SESSION,
      {},
      JSON.stringify({ ...hello, privateState: true, attempt }),
    );
    const reader = new wire.Reader();
    if (this.token) {
      this.#lastTry = performance.now() >= this.#giveUpAt;
      this.#timer = setTimeout(() => this.#drop("no answer"), Math.min(ATTEMPT_MS, this.#holdMs));
    }
    const socket = this.#network.dial(this.#url, {
      open: () => socket.send(frame),
      close: (reason) => socket === this.#socket && this.#drop(reason),
      data: (chunk) => {
        if (socket !== this.#socket) return;
        this.#silentMs = 0;
        this.#read(reader.read(chunk), Boolean(savedToken));
      },
    });
    this.#socket = socket;
  }

  /** @param {Uint8Array<ArrayBuffer>} frame @param {number} [stateId] */
  send(frame, stateId) {
    const limit = frame[0] === wire.CONTROL ? this.limits.controlBytes : this.limits.bodyBytes;
    const bytes = frame.length - wire.HEADER_BYTES;
    if (bytes > limit) {
      throw new RoomletError("too_large", `The message has ${bytes} bytes; the limit is ${limit}.`);
    }
    this.#batch?.claim(frame);
    if (this.#datagrams?.offer(frame)) return;
    const mayDrop = frame[0] === wire.UNRELIABLE;
    if (!mayDrop) this.outbox.add(frame, stateId);
    this.flush();
    const socket = mayDrop && this.#online && this.#socket;
    const hasSpace = socket && socket.bufferedAmount + (this.#batch?.bytes ?? 0) < WINDOW_BYTES;
    if (hasSpace && this.outbox.admit(frame)) this.#stream.send(frame);
    else if (mayDrop) this.#network.totals.messagesDropped++;
  }

  /**
   * Runs `work`, and sends what it sends in one write.
   * @param {boolean} marks Whether that is marked as periodic. @param {() => void} work
   */
  sendTick(marks, work) {
    this.#batch = new TickBatch(marks);
    work();
    this.#endBatch();
  }

  #endBatch() {
    const batch = this.#batch;
    if (!batch) return;
    // An Ack here costs the relay no read, and puts off the next one that would.
    if (batch.bytes && this.#unackedFrames) this.#ack();
    this.#batch = null;
    if (batch.bytes) this.#socket?.send(batch.join());
    this.#datagrams?.flush((frame) => batch.marked(frame));
  }

  /** @param {Uint8Array<ArrayBuffer>} frame */
  #write(frame) {
    (this.#batch ?? this.#socket)?.send(frame);
  }

  /** Takes back what has yet to be sent to a room. @param {(frame: Uint8Array) => unknown} test */
  withdraw(test) {
    this.#datagrams?.clear();
    this.outbox.withdraw(test);
  }

  flush() {
    if (!this.#online || !this.#socket) return;
    if (this.outbox.flush(this.#stream, this.#quitting)) {
      if (this.#paceTimer) return;
      this.#paceTimer = setTimeout(() => ((this.#paceTimer = null), this.flush()), PACE_MS);
    } else if (this.#quitting) {
      this.#endBatch();
      this.#socket.send(wire.encode(wire.SESSION, {}, BYE));
      this.hangUp();
    }
  }

  /** A host has the rates once for each other player. @param {number} others */
  raiseRates(others) {
    if (this.#hasHostRates) this.outbox.shares = Math.max(this.outbox.shares, others);
  }

  /** Pings often enough to keep the seat, and not to look frozen to a room with this grace. */
  keepPace(hostGraceMs = Infinity) {
    this.#hostGraceMs = hostGraceMs;
    if (this.#online) this.#startHeartbeat();
  }

  #startHeartbeat() {
    // A hidden tab is paused whatever the grace, and has only a few ticks before they are slowed.
    const graceMs = globalThis.document?.hidden ? Infinity : this.#hostGraceMs;
    const pingMs = Math.min(PING_MS, graceMs / 3, this.#holdMs / PINGS_PER_HOLD);
    const silenceMs = Math.min(SILENCE_MS, this.#holdMs * SILENT_PART);
    clearInterval(this.#timer);
    this.#timer = setInterval(() => {
      // Counted in ticks, since time for which the page was frozen is not the link's fault.
      this.#silentMs += pingMs;
      if (this.#silentMs > silenceMs) this.#drop("no answer");
      else this.#ping();
    }, pingMs);
  }

  /** Gives up the seat, after all that was sent. */
  quit() {
    this.#datagrams?.moveToStream();
    this.#quitting = true;
    if (this.#online) this.flush();
    else this.#abandon();
  }

  hangUp() {
    clearTimeout(this.#timer);
    globalThis.document?.removeEventListener("visibilitychange", this.#onVisibility);
    const socket = this.#socket;
    this.#socket = null;
    this.#online = false;
    this.#datagrams?.moveToStream();
    this.#path?.close();
    this.#path = this.#datagrams = null;
    socket?.close();
  }

  /**
   * Takes frames of the stream, and the datagrams that belong among them.
   * @param {Iterable<wire.Frame>} frames
   */
  #read(frames, hasSavedToken = false) {
    const socket = this.#socket;
    const readDatagrams = () => {
      for (const frame of this.#path?.takeFrames() ?? []) {
        if (socket === this.#socket) this.#owner.frame(frame);
      }
    };
    try {
      for (const frame of frames) {
        // As late as can be, so that they follow the events that were sent before them.
        if (frame.kind !== wire.EVENT) readDatagrams();
        if (socket === this.#socket) this.#receive(frame, hasSavedToken && !this.token);
        if (socket !== this.#socket) return;
      }
      readDatagrams();
    } catch (error) {
      this.#end(new RoomletError("bad_frame", `The relay broke the protocol (${error}).`));
    }
  }

  /** @param {wire.Frame} frame @param {boolean} reloading */
  #receive(frame, reloading) {
    const { kind, json } = frame;
    this.#network.totals.messagesReceived++;
    if (kind === wire.SESSION) {
      if (json.type === "synced") {
        this.outbox.catchingUp = false;
        this.#owner.frame(frame);
        return this.flush();
      }
      if (json.type === "welcome") {
        if (!reloading || json.inRoom) return this.#welcome(json);
        // There is no seat to keep, and a resumed session would ignore this page's name.
        this.#socket?.send(wire.encode(wire.SESSION, {}, BYE));
      } else {
        if (json.type !== "close") return;
        if (DROPS.includes(json.code)) return this.#drop(json.code);
        if (!reloading || !BAD_TOKEN.includes(json.code)) return this.#end(errorFrom(json));
      }
      this.hangUp();
      this.open();
    } else if (kind === wire.ACK) {
      this.#owner.acked(this.outbox.acknowledge(frame.peer));
      this.flush();
    } else if (kind === wire.PONG) {
      this.clock.add(frame);
      // In a hidden tab, Chrome slows a repeating timer to once a minute, but not a new one.
      if (globalThis.document?.hidden) this.#startHeartbeat();
      this.#owner.pong();
    } else {
      if (COUNTED.includes(kind)) {
        this.#received = (this.#received + 1) >>> 0;
        this.#unackedBytes += wire.HEADER_BYTES + frame.body.length;
        const frames = ++this.#unackedFrames;
        const isDue = frames >= FEW_FRAMES && performance.now() - this.#ackedAt >= FEW_FRAMES_MS;
        if (isDue || frames >= ACK_FRAMES || this.#unackedBytes >= ACK_BYTES) this.#ack();
      }
      if (!this.#path?.countReceived(frame)) this.#owner.frame(frame);
    }
  }

  /** @param {any} welcome */
  #welcome(welcome) {
    const resumed = Boolean(this.token);
    this.token = welcome.token;
    this.#received = welcome.skipTo ?? this.#received;
    this.#hello = { ...this.#hello, ticket: undefined };
    this.limits = this.outbox.limits = welcome.limits;
    this.account = welcome.account ?? null;
    this.isOperator = welcome.operator === true;
    this.hasMatches = welcome.matches === true;
    this.hasTicks = welcome.ticks === true;
    this.#hasHostRates = welcome.hostRates === true;
    this.outbox.paced = !this.isOperator;
    this.#online = true;
    if (welcome.webTransport) {
      this.#path = new Path(this.#network, this.#url, welcome.webTransport, () => this.#read([]));
      this.#datagrams = new DatagramQueue(this.#path, this.outbox, this.#stream);
    }
    this.#owner.acked(this.outbox.acknowledge(welcome.received));
    this.#ping();
    this.outbox.rewind();
    this.outbox.catchingUp = resumed && welcome.inRoom;
    this.flush();
    this.#startHeartbeat();
    globalThis.document?.addEventListener("visibilitychange", this.#onVisibility);
    this.#owner.welcome(welcome);
    if (resumed) this.#owner.status("reconnected");
    if ("skipTo" in welcome) this.#owner.gap(welcome.inRoom);
  }

  #ack() {
    this.#unackedFrames = this.#unackedBytes = 0;
    this.#ackedAt = performance.now();
    this.#write(wire.encode(wire.ACK, { peer: this.#received }, ""));
  }

  #onVisibility = () => {
    // The page may be about to unload, and the ping may cost it the room's State.
    this.#datagrams?.moveToStream();
    this.flush();
    this.#ping();
    this.#startHeartbeat();
  };

  #ping() {
    if (this.#unackedFrames) this.#ack();
    const mode = globalThis.document?.hidden ? 1 : 0;
    this.#socket?.send(wire.encode(wire.PING, { mode, peer: this.clock.stamp() }, ""));
  }

  /** @param {string} reason */
  #drop(reason) {
    const wasOnline = this.#online;
    if (this.#quitting) return this.#abandon();
    if (!this.token) {
      const message = `Could not connect to ${this.#url} (${reason}).`;
      return this.#end(new RoomletError("connect_failed", message));
    }
    if (wasOnline) {
      this.#giveUpAt = performance.now() + this.limits.holdMs;
      this.#retryMs = FIRST_RETRY_MS;
    } else if (this.#lastTry) {
      const message = `The connection was lost, and did not come back in time (${reason}).`;
      return this.#end(new RoomletError("expired", message));
    }
    this.hangUp();
    // Jitter keeps the players of one relay from all returning at the same instant.
    const waitMs = this.#retryMs * (0.5 + Math.random() / 2);
    const leftMs = Math.max(0, this.#giveUpAt - performance.now());
    this.#timer = setTimeout(() => this.open(), Math.min(waitMs, leftMs));
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    if (wasOnline) this.#owner.status("reconnecting");
  }

  /** Hangs up for good, so what is waiting will never go. */
  #abandon() {
    this.hangUp();
    this.outbox.withdraw(() => true);
  }

  /** @param {RoomletError} error */
  #end(error) {
    this.#abandon();
    this.#owner.end(error);
  }
}
