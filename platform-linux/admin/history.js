// What the relay has said in the last minutes, and where that has gaps.

/** @typedef {Record<string, number>} Metrics By name and labels, less `roomlet_`. */
/**
 * @typedef {object} Sample
 * @property {number} at When it came, by `Date.now()`, which also runs while a computer sleeps.
 * @property {Metrics} now
 * @property {(name: string) => number} rate A counter's rise a second, or NaN just after a gap.
 * @property {boolean} followsGap
 * @property {number} previousAt When the sample before it came, or 0.
 */

export const SPAN_MS = 120_000;
/** Samples come each second. A hidden tab may get one a minute, and a line would invent the rest. */
const LONGEST_STEP_MS = 5000;

export class History {
  /** @type {Sample[]} */
  samples = [];
  /** When the relay was last seen to have restarted, or 0. */
  restartedAt = 0;
  /** @type {Sample | undefined} It outlasts the span, so a long outage has its start. */
  last;
  #missed = false;

  /** @param {Metrics} now @param {number} at */
  add(now, at) {
    const before = this.last?.now ?? {};
    const previousAt = this.last?.at ?? 0;
    const stepMs = at - previousAt;
    // A restart can fit between two samples. Then only its counters show it, by falling.
    const restarted = Object.keys(before).some(
      (name) => /_(total|count)$/.test(name) && now[name] < before[name],
    );
    if (restarted) this.restartedAt = at;
    const followsGap = this.#missed || restarted || stepMs <= 0 || stepMs > LONGEST_STEP_MS;
    /** @type {Sample["rate"]} */
    const rate = (name) => (followsGap ? NaN : (1000 * (now[name] - before[name])) / stepMs);
    this.#forgetOld(at);
    this.samples.push((this.last = { at, now, rate, followsGap, previousAt }));
    this.#missed = false;
  }

  /** The relay did not answer. @param {number} at */
  miss(at) {
    this.#forgetOld(at);
    this.#missed = true;
  }

  /** The samples, in groups that have no gap within them. */
  runs() {
    /** @type {Sample[][]} */
    const runs = [];
    for (const sample of this.samples) {
      if (sample.followsGap || !runs.length) runs.push([]);
      runs[runs.length - 1].push(sample);
    }
    return runs;
  }

  /** When each gap began and ended. One that has not ended lasts until `time`. @param {number} time */
  gaps(time) {
    const ends = this.samples.filter((sample) => sample.followsGap && sample.previousAt);
    const gaps = ends.map((sample) => [sample.previousAt, sample.at]);
    if (this.last && this.#missed) gaps.push([this.last.at, time]);
    return gaps.filter(([from, to]) => from < to);
  }

  /** The newest sample, unless the relay has failed to answer since. */
  get current() {
    return this.#missed ? undefined : this.last;
  }

  /** A clock that is set back leaves samples in the future, which go too. @param {number} at */
  #forgetOld(at) {
    this.samples = this.samples.filter((sample) => sample.at < at && sample.at >= at - SPAN_MS);
  }
}
