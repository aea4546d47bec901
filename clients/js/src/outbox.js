import { RoomletError } from "./error.js";
import { Totals } from "./traffic.js";
import { CONTROL, STATE, isMove } from "./wire.js";

/** The most that may wait for the relay's Ack, sent or not. */
const QUEUE_BYTES = 16 << 20;
/** The most in flight. The rest waits here, where newer State can still replace older. */
export const WINDOW_BYTES = 256 << 10;
/** State goes stale, so it waits sooner: at twice what the relay leaves unacknowledged. */
const STATE_WINDOW_BYTES = 32 << 10;

/**
 * How far we run ahead of the relay's rates, and how much of them may be in flight. After a stall
 * both arrive at once, and the relay allows 5 s.
 */
const AHEAD_MS = 2000;
/** Leaves a tenth of each rate for Acks and pings. */
const MS_PER_RATE = 1000 / 0.9;
const REQUEST_FRAMES = 20;
const MOVE = "move";

/** Keeps counted frames until the relay acknowledges them, and sends them within its rates. */
export class Outbox {
  limits = /** @type {import("./types.js").Limits} */ ({});
  paced = true;
  /** How many times over we have the rates. As on the relay, this never falls. */
  shares = 1;
  /** @type {WeakSet<Uint8Array>} Requests whose answer decides where the frames behind them go. */
  teleports = new WeakSet();
  /** From when one of those is sent until it is answered. */
  shut = false;
  /** From a resume until we know that we are still in the same room. */
  catchingUp = false;
  /** @type {Uint8Array | undefined} */
  #lastMove;
  /** @type {Map<unknown, Uint8Array<ArrayBuffer>>} */
  #waiting = new Map();
  #acked = 0;
  #bytes = 0;
  #sentBytes = 0;
  #sentMs = 0;
  #paidUntil = 0;
  /** @type {Uint8Array<ArrayBuffer>[]} */
  #sent = [];

  /** @param {Totals} totals Counts the State that is dropped here. */
  constructor(totals = new Totals()) {
    this.totals = totals;
  }

  get waitingBytes() {
    return this.#bytes - this.#sentBytes;
  }

  get hasWaiting() {
    return this.#waiting.size > 0;
  }

  /**
   * @param {Uint8Array<ArrayBuffer>} frame
   * @param {unknown} key A waiting frame with the same key is replaced.
   */
  add(frame, key = frame, maxBytes = QUEUE_BYTES) {
    const old = this.#waiting.get(key);
    const bytes = this.#bytes + frame.length - (old?.length ?? 0);
    if (bytes > maxBytes) {
      throw new RoomletError("queue_full", "Too much is already waiting to go to the relay.");
    }
    this.#bytes = bytes;
    // A player's last move must arrive, whatever becomes of its key, and after all other moves.
    const moves = isMove(frame);
    let replaced = old;
    if (old && moves !== (old === this.#lastMove)) {
      this.#waiting.delete(key);
      if (!moves) {
        replaced = this.#waiting.get(MOVE);
        this.#bytes += old.length - (replaced?.length ?? 0);
        this.#waiting.delete(MOVE);
        this.#waiting.set(MOVE, old);
      }
    }
    if (moves) this.#lastMove = frame;
    this.#waiting.set(key, frame);
    if (replaced?.[0] === STATE) this.totals.messagesDropped++;
  }

  /** What a drop has lost waits again, ahead of the rest. */
  rewind() {
    const lost = this.#sent.splice(0);
    if (lost.some((frame) => this.teleports.has(frame))) this.shut = false;
    this.#waiting = new Map([...new Set(lost).entries(), ...this.#waiting]);
    this.#sentBytes = this.#sentMs = 0;
  }

  /** Takes back frames that have not been sent. @param {(frame: Uint8Array) => unknown} test */
  withdraw(test) {
    for (const [key, frame] of this.#waiting) {
      if (!test(frame) || !this.#waiting.delete(key)) continue;
      this.#bytes -= frame.length;
      if (frame[0] === STATE) this.totals.messagesDropped++;
    }
  }

  /**
   * Returns whether the rates held something back.
   * @param {Pick<import("./socket.js").Socket, "send">} socket
   */
  flush(socket, ignoreWindow = false) {
    for (const [key, frame] of this.#waiting) {
      if (this.shut || (this.catchingUp && !ignoreWindow)) break;
      const windowBytes = key === frame ? WINDOW_BYTES : STATE_WINDOW_BYTES;
      const isFull = this.#sentBytes >= windowBytes || this.#sentMs >= AHEAD_MS * this.shares;
      if (isFull && !ignoreWindow) break;
      if (!this.#spend(frame)) return true;
      this.#waiting.delete(key);
      this.#sent.push(frame);
      this.shut = this.teleports.has(frame);
      this.#sentBytes += frame.length;
      this.#sentMs += this.#costMs(frame);
      socket.send(frame);
    }
    return false;
  }

  /** Whether a frame that is not kept may go now. @param {Uint8Array} frame */
  admit(frame, extraBytes = 0) {
    return !this.shut && !this.catchingUp && this.#spend(frame, extraBytes);
  }

  /** Counts a frame against the rates, if they allow it now. @param {Uint8Array} frame */
  #spend(frame, extraBytes = 0) {
    const now = performance.now();
    if (this.#paidUntil > now + AHEAD_MS) return false;
    this.#paidUntil =
      Math.max(this.#paidUntil, now) + this.#costMs(frame, extraBytes) / this.shares;
    return true;
  }

  /** @param {Uint8Array} frame */
  #costMs(frame, extraBytes = 0) {
    if (!this.paced) return 0;
    const { messagesPerSecond, bytesPerSecond } = this.limits;
    const frames = frame[0] === CONTROL ? REQUEST_FRAMES : 1;
    const bytes = frame.length + extraBytes;
    return MS_PER_RATE * Math.max(frames / messagesPerSecond, bytes / bytesPerSecond);
  }

  /** Returns the frames that this newly covers. @param {number} count */
  acknowledge(count) {
    const frames = (count - this.#acked) >>> 0;
    if (frames > this.#sent.length) throw new RangeError("an Ack of more than was sent");
    this.#acked = count;
    const covered = this.#sent.splice(0, frames);
    for (const frame of covered) {
      this.#bytes -= frame.length;
      this.#sentBytes -= frame.length;
      this.#sentMs -= this.#costMs(frame);
    }
    return covered;
  }
}
