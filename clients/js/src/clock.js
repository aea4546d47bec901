/** Enough pongs to outvote a few slow ones, and few enough to follow a change of route. */
const SAMPLES = 8;

/** Estimates the relay's time from pongs, in milliseconds. */
export class Clock {
  /** @type {{ rtt: number, offset: number }[]} */
  #samples = [];
  #offset = 0;
  #latest = 0;
  rtt = 0;

  /** A ping's number is its time in microseconds, so nothing need be remembered. */
  stamp() {
    return (performance.now() * 1000) >>> 0;
  }

  /** @param {import("./wire.js").Frame} pong */
  add({ peer, body }) {
    const rtt = ((this.stamp() - peer) >>> 0) / 1000;
    const relayMs = Number(new DataView(body.buffer).getBigUint64(0, true)) / 1000;
    const offset = relayMs + rtt / 2 - performance.now();
    // Samples that this one contradicts date from before a sleep, which stops the local clock.
    const kept = this.#samples.filter((old) => Math.abs(old.offset - offset) < old.rtt + rtt + 5);
    this.#samples = [...kept, { rtt, offset }].slice(-SAMPLES);
    const sorted = [...this.#samples].sort((a, b) => a.rtt - b.rtt);
    this.#offset = sorted[0].offset;
    this.rtt = sorted[(sorted.length - 1) >> 1].rtt;
  }

  now() {
    return (this.#latest = Math.max(this.#latest, performance.now() + this.#offset));
  }
}
