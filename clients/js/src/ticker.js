/** A dedicated host allows for the relay's wait of 4 ms, and for the players' jitter. */
const HOST_MARGIN_MS = 10;
/** Timers count whole milliseconds, so a wait for the last one would overshoot. */
const EARLY_MS = 1;

/** Times a room's ticks on the shared clock. Those that it misses are skipped. */
export class Ticker {
  #clock;
  #periodMs;
  #phaseMs;
  #isDedicatedHost;
  #onTick;
  #last = -Infinity;
  /** @type {any} */
  #timer = null;

  /**
   * @param {Pick<import("./clock.js").Clock, "now" | "oneWayMs">} clock
   * @param {{ rate: number, phaseUs: number, isDedicatedHost: boolean }} schedule
   * @param {(number: number) => void} onTick
   */
  constructor(clock, { rate, phaseUs, isDedicatedHost }, onTick) {
    this.#clock = clock;
    this.#periodMs = 1000 / rate;
    this.#phaseMs = phaseUs / 1000;
    this.#isDedicatedHost = isDedicatedHost;
    this.#onTick = onTick;
  }

  /** Begins with the next tick, unless it is running. */
  start() {
    if (this.#timer) return;
    this.#last = Math.max(this.#last, this.#latestDue());
    this.#wait();
  }

  stop() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }

  /** The time since tick 0 was to run here: for a player before it was due, and for a host after. */
  #elapsedMs() {
    const { oneWayMs } = this.#clock;
    const marginMs = Math.min(HOST_MARGIN_MS, this.#periodMs / 2);
    const leadMs = this.#isDedicatedHost ? -oneWayMs - marginMs : oneWayMs;
    return this.#clock.now() + leadMs - this.#phaseMs;
  }

  #latestDue() {
    return Math.floor((this.#elapsedMs() + EARLY_MS) / this.#periodMs);
  }

  #wait() {
    const waitMs = (this.#last + 1) * this.#periodMs - this.#elapsedMs();
    this.#timer = setTimeout(() => this.#wake(), Math.max(0, waitMs));
  }

  #wake() {
    const number = this.#latestDue();
    // The timer may be early, or a pong may have moved the clock.
    const isNew = number > this.#last;
    if (isNew) this.#last = number;
    this.#wait();
    if (isNew) this.#onTick(number);
  }
}
