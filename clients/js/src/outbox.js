import { RoomletError } from "./error.js";

/** The most that may wait for the relay's Ack, sent or not. */
const QUEUE_BYTES = 4 << 20;
/** The most in flight. The rest waits here, where newer State can still replace older. */
export const WINDOW_BYTES = 256 << 10;
/** State goes stale, so it waits sooner: at twice what the relay leaves unacknowledged. */
const STATE_WINDOW_BYTES = 32 << 10;

/** Keeps counted frames until the relay acknowledges them. */
export class Outbox {
  /** @type {Map<unknown, Uint8Array<ArrayBuffer>>} */
  #waiting = new Map();
  #acked = 0;
  #bytes = 0;
  #sentBytes = 0;
  /** @type {Uint8Array<ArrayBuffer>[]} */
  sent = [];

  /**
   * @param {Uint8Array<ArrayBuffer>} frame
   * @param {unknown} key A waiting frame with the same key is replaced.
   */
  add(frame, key = frame) {
    const bytes = this.#bytes + frame.length - (this.#waiting.get(key)?.length ?? 0);
    if (bytes > QUEUE_BYTES) {
      throw new RoomletError("queue_full", "Too much is already waiting to go to the relay.");
    }
    this.#bytes = bytes;
    this.#waiting.set(key, frame);
  }

  /** @param {import("./socket.js").Socket} socket */
  flush(socket, everything = false) {
    for (const [key, frame] of this.#waiting) {
      const windowBytes = key === frame ? WINDOW_BYTES : STATE_WINDOW_BYTES;
      if (this.#sentBytes >= windowBytes && !everything) return;
      this.#waiting.delete(key);
      this.sent.push(frame);
      this.#sentBytes += frame.length;
      socket.send(frame);
    }
  }

  /** Returns the frames that this newly covers. @param {number} count */
  acknowledge(count) {
    const frames = (count - this.#acked) >>> 0;
    if (frames > this.sent.length) throw new RangeError("an Ack of more than was sent");
    this.#acked = count;
    const covered = this.sent.splice(0, frames);
    for (const { length } of covered) {
      this.#bytes -= length;
      this.#sentBytes -= length;
    }
    return covered;
  }
}
