/** Enough pongs to outvote a few slow ones, and few enough to follow a change of route. */
const SAMPLES = 8;
/** Clocks drift apart, so a sample counts as this much slower for each ms of its age. */
const AGING = 0.001;

/** Estimates the relay's time from pongs, in milliseconds. */
export class Clock {
  /** @type {number[]} */
  #rtts = [];
  /** The quickest trip has the least error. It outlasts any run of late pongs. */
  #best = { rtt: Infinity, offset: 0, at: 0 };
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
    const at = performance.now();
    const offset = relayMs + rtt / 2 - at;
    const best = this.#best;
    // A sample that this one contradicts dates from before a sleep, which stops the local clock.
    const slept = Math.abs(best.offset - offset) > best.rtt + rtt + 5;
    if (slept || rtt <= best.rtt + (at - best.at) * AGING) this.#best = { rtt, offset, at };
    this.#rtts = [...this.#rtts, rtt].slice(-SAMPLES);
    this.rtt = [...this.#rtts].sort((a, b) => a - b)[(this.#rtts.length - 1) >> 1];
  }

  /**
   * Half of the trip that set the clock. If the two directions differ, this and `now()` are wrong
   * by the same amount, which cancels out. Unlike `rtt`, it does not rise with a backlog.
   */
  get oneWayMs() {
    return this.#best.rtt / 2;
  }

  now() {
    return (this.#latest = Math.max(this.#latest, performance.now() + this.#best.offset));
  }
}
