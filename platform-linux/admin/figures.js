// What each graph measures, what that means, and when to worry.

/** @typedef {import("./history.js").Sample} Sample */
/** @typedef {(sample: Sample) => number} Measure */
/**
 * @typedef {object} Figure
 * @property {string} title
 * @property {string | ((sample: Sample) => string)} unit
 * @property {Measure} measure
 * @property {Record<string, Measure>} [parts] What it is the sum of, by name, from the bottom up.
 * @property {number} [top] The top of its scale. Without one, the scale fits the peak.
 * @property {(value: number, sample: Sample) => boolean} [isHigh] Whether to worry now.
 * @property {string} meaning
 * @property {string} worry
 */

import { format } from "./dom.js";

/** @param {string} presence @returns {Measure} */
const players = (presence) => (sample) => sample.now[`players_by_presence{presence="${presence}"}`];

/** @type {Figure[]} */
export const FIGURES = [
  {
    title: "Players",
    unit: ({ now }) => `of ${format(now.players_max)}`,
    measure: ({ now }) => now.players,
    parts: { playing: players("playing"), "in the lobby": players("lobby"), away: players("away") },
    isHigh: (value, { now }) => value >= 0.9 * now.players_max,
    meaning:
      "Those who are playing or watching are in a room, and those in the lobby are in none. Those who are away have lost their connection, and can resume within `--seat-hold`.",
    worry:
      "Worry from 90%, since a full relay refuses newcomers: raise `--max-players`. If many go away at once, check your network or proxy.",
  },
  {
    title: "Rooms",
    unit: "open",
    measure: ({ now }) => now.rooms,
    meaning: "All rooms of all games, private ones too.",
    worry:
      "Worry if most players are alone in one: they are not finding each other, or one address opens many. `--max-new-rooms` limits that.",
  },
  {
    title: "Messages",
    unit: "a second",
    measure: ({ rate }) => rate("messages_received_total"),
    meaning: "What players send. Each counts once, however many get it.",
    worry:
      "Worry if it jumps with no more players: a game sends too often. `--max-message-rate` limits each connection.",
  },
  {
    title: "Traffic in",
    unit: "KB a second",
    measure: ({ rate }) => rate("received_bytes_total") / 1000,
    meaning: "What the relay receives, without the overhead of TCP and TLS.",
    worry:
      "Worry if it jumps with no more players: a game sends too much. `--max-byte-rate` limits each connection.",
  },
  {
    title: "Traffic out",
    unit: "KB a second",
    measure: ({ rate }) => rate("sent_bytes_total") / 1000,
    meaning: "What the relay sends: a copy of each message for everyone who gets it.",
    worry:
      "Worry near your line's upload speed, where players lag: 1,000 KB a second is 8 Mbit/s. Send less, or make rooms smaller.",
  },
  {
    title: "Message memory",
    unit: ({ now }) => `% of ${format(now.pool_bytes / 2 ** 20)} MiB`,
    measure: ({ now }) => (100 * now.pool_used_bytes) / now.pool_bytes,
    top: 100,
    isHigh: (value) => value >= 75,
    meaning: "The pool that holds State, and messages that wait for slow or away players.",
    worry: "Worry from 75%. At 94% the relay may drop players to free some. Raise `--pool-size`.",
  },
  {
    title: "Busy",
    unit: "% of the time",
    measure: ({ rate }) => 100 * rate("loop_seconds_sum"),
    top: 100,
    isHigh: (value) => value >= 80,
    meaning: "How much of its time the relay's main thread works.",
    worry:
      "Worry from 80%. At 100% every player lags. Raise `--gather`, or on Linux try `--io-threads`.",
  },
  {
    title: "Loop time",
    unit: "ms",
    measure: ({ rate }) => (1000 * rate("loop_seconds_sum")) / rate("loop_seconds_count"),
    isHigh: (value) => value >= 5,
    meaning: "The average round of work. A message that arrives during one waits for the next.",
    worry:
      "Worry from 5 ms, which players feel. If the relay is busy, cure that. If not, look for other programs that take the CPU.",
  },
];
