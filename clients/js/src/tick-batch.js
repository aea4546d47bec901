import { DELETE, EVENT, FIRST_RESERVED, PERIODIC, STATE, UNRELIABLE, channelOf } from "./wire.js";

/** @typedef {Uint8Array<ArrayBuffer>} Encoded */

const GAME_MESSAGES = [EVENT, UNRELIABLE, STATE, DELETE];

/**
 * Gathers what a tick sends into one write. Only the copies that leave now are marked as periodic,
 * so a frame that is kept, and goes later or again, has its plain mode.
 */
export class TickBatch {
  bytes = 0;
  #marks;
  /** @type {Set<Uint8Array>} */
  #periodic = new Set();
  /** @type {Encoded[]} */
  #frames = [];

  /** @param {boolean} marks */
  constructor(marks) {
    this.#marks = marks;
  }

  /** Notes that the tick has made this frame. @param {Encoded} frame */
  claim(frame) {
    // A request to a match's server is an event on a reserved channel.
    const isGames = GAME_MESSAGES.includes(frame[0]) && channelOf(frame) < FIRST_RESERVED;
    if (this.#marks && isGames) this.#periodic.add(frame);
  }

  /** A frame as it leaves in this tick. @param {Encoded} frame */
  marked(frame) {
    if (!this.#periodic.has(frame)) return frame;
    const copy = frame.slice();
    copy[1] |= PERIODIC;
    return copy;
  }

  /** Adds a frame to the write. @param {Encoded} frame */
  send(frame) {
    this.#frames.push(this.marked(frame));
    this.bytes += frame.length;
  }

  /** The bytes of the write. */
  join() {
    const joined = new Uint8Array(this.bytes);
    let at = 0;
    for (const frame of this.#frames) {
      joined.set(frame, at);
      at += frame.length;
    }
    return joined;
  }
}
