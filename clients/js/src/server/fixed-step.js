/** After a longer stall the missed ticks are skipped, or catching up would stall the next ones. */
const MAX_LATE_MS = 250;

/**
 * Returns a listener for a room's ticks, which also calls `step` for those that a short stall skipped.
 * @param {number} rate @param {(number: number) => void} step @returns {(number: number) => void}
 */
export function withFixedStep(rate, step) {
  let next = -Infinity;
  return (number) => {
    if (((number - next) * 1000) / rate > MAX_LATE_MS) next = number;
    while (next <= number) step(next++);
  };
}
