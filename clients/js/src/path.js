import { CONTROL, DELETE, Reader, STATE, UNRELIABLE, isPrivate } from "./wire.js";

/** @import { Frame } from "./wire.js" */

export const DATAGRAM_HEADER_BYTES = 20;
export const DATAGRAM_FRAMES_BYTES = 1000;
const [PROBE_MS, TRUST_MS] = [500, 2000];
/** The most datagrams that wait for the stream. */
const EARLY_DATAGRAMS = 64;

/** The difference of two counts that wrap at 32 bits. @param {number} a @param {number} b */
const ahead = (a, b) => (a - b) | 0;
/** @param {Frame} frame */
const keyOf = ({ peer, channel }) => peer * 0x10000 + channel;

/** A place in one direction of the stream, among the frames that a datagram must not pass. */
class Marks {
  barriers = 0;
  states = 0;

  /** @param {number} kind */
  count(kind) {
    if (kind === CONTROL || kind === UNRELIABLE) this.barriers++;
    if (kind === STATE || kind === DELETE) this.states++;
  }
}

/** The path for datagrams beside one socket: whether it works, and which datagrams may be heeded. */
export class Path {
  sentMarks = new Marks();
  #receivedMarks = new Marks();
  /** The counters of the last datagram each way, and of the last that the relay has had. */
  #sent = 0;
  #received = 0;
  #confirmed = 0;
  #trustedUntil = 0;
  /** @type {{ barriers: number, states: number, frames: Uint8Array }[]} */
  #arrived = [];
  /** @type {Map<number, number>} For each key, the last State frame that a datagram has passed. */
  #overtaken = new Map();
  #transport;
  #timer;

  /**
   * @param {import("./network.js").Network} network
   * @param {string} socketUrl @param {import("./webtransport.js").Offer} offer
   * @param {() => void} onArrival
   */
  constructor(network, socketUrl, offer, onArrival) {
    this.#transport = network.openDatagrams(socketUrl, offer, {
      open: () => this.#probe(),
      data: (datagram) => (this.#accept(datagram), onArrival()),
    });
    this.#timer = setInterval(() => this.#probe(), PROBE_MS);
  }

  get works() {
    return performance.now() < this.#trustedUntil && this.#transport.isReady;
  }

  /** Sends frames in as few datagrams as their order allows. @param {Iterable<Uint8Array>} frames */
  send(frames) {
    const body = new Uint8Array(DATAGRAM_FRAMES_BYTES);
    let length = 0;
    const flush = () => length && this.#transport.send(this.#wrap(body.subarray(0, length)));
    for (const frame of frames) {
      if (length + frame.length > body.length) {
        flush();
        length = 0;
      }
      body.set(frame, length);
      length += frame.length;
    }
    flush();
  }

  /**
   * The frames that have arrived. A browser hands over the socket's input and the datagrams in any
   * order, so those that are early wait for the stream.
   * @returns {Generator<Frame>}
   */
  *takeFrames() {
    const marks = this.#receivedMarks;
    while (this.#arrived.length && ahead(this.#arrived[0].barriers, marks.barriers) <= 0) {
      const [{ barriers, states, frames }] = this.#arrived.splice(0, 1);
      const passed = ahead(states, marks.states);
      if (ahead(barriers, marks.barriers) < 0 || passed < 0) continue;
      for (const frame of new Reader().read(frames)) {
        if (frame.kind !== STATE && frame.kind !== UNRELIABLE) break;
        if (frame.kind === STATE && passed)
          this.#overtaken.set(keyOf(frame), marks.states + passed);
        yield frame;
      }
    }
  }

  /**
   * Counts a frame of the stream. Returns whether it is State that a datagram has outdated.
   * @param {Frame} frame
   */
  countReceived(frame) {
    this.#receivedMarks.count(frame.kind);
    if (frame.kind !== STATE && frame.kind !== DELETE) return false;
    if (isPrivate(frame.kind, frame.mode)) return false;
    const { states } = this.#receivedMarks;
    const last = this.#overtaken.get(keyOf(frame)) ?? 0;
    if (last <= states) this.#overtaken.delete(keyOf(frame));
    return last >= states;
  }

  close() {
    clearInterval(this.#timer);
    this.#transport.close();
  }

  #probe() {
    this.#transport.probe(this.#wrap(new Uint8Array()));
  }

  /** @param {Uint8Array} frames */
  #wrap(frames) {
    const datagram = new Uint8Array(DATAGRAM_HEADER_BYTES + frames.length);
    const view = new DataView(datagram.buffer);
    const header = [
      0,
      ++this.#sent,
      this.#received,
      this.sentMarks.barriers,
      this.sentMarks.states,
    ];
    header.forEach((field, at) => view.setUint32(4 * at, field, true));
    datagram.set(frames, DATAGRAM_HEADER_BYTES);
    return datagram;
  }

  /** @param {Uint8Array} datagram */
  #accept(datagram) {
    if (datagram.length < DATAGRAM_HEADER_BYTES) return;
    const view = new DataView(datagram.buffer, datagram.byteOffset);
    const [counter, heard, barriers, states] = [4, 8, 12, 16].map((at) => view.getUint32(at, true));
    if (ahead(counter, this.#received) <= 0) return;
    this.#received = counter;
    if (ahead(heard, this.#confirmed) > 0) {
      const wasTrusted = performance.now() < this.#trustedUntil;
      this.#confirmed = heard;
      this.#trustedUntil = performance.now() + TRUST_MS;
      // The relay takes the path once it hears that this arrived.
      if (!wasTrusted) this.#probe();
    }
    this.#arrived.push({ barriers, states, frames: datagram.subarray(DATAGRAM_HEADER_BYTES) });
    if (this.#arrived.length > EARLY_DATAGRAMS) this.#arrived.shift();
  }
}
