import { only, whole } from "../checks.js";
import { RoomletError } from "../error.js";
import { gameOf } from "../ticket.js";

/**
 * @typedef {object} Mode One kind of match.
 * @property {(match: import("./match.js").Match) => unknown} open Sets a new match up. Nobody is
 *   admitted until it has finished.
 * @property {number} [maxPlayers] 8 by default.
 * @property {number} [maxSpectators] None by default.
 * @property {boolean} [joinAfterStart] `false` by default.
 * @property {boolean} [hostOnly] `false` lets players' events and State reach each other.
 * @property {boolean} [serverOnly] Only `openMatch` or a hub's queue opens its matches, so their
 *   `properties` can be believed.
 * @property {number} [cellSize] Gives each match a grid.
 * @property {number} [tickRate] Ticks in a second, for `onTick` and for its players, 20 by default.
 */

/**
 * @typedef {object} ServeOptions
 * @property {string} ticket An operator's.
 * @property {string} [game] By default, the ticket's.
 * @property {string} [version] The game's version.
 * @property {Record<string, Mode>} modes By name.
 * @property {number} [maxMatches] How many it runs at once, 1,000 by default. A new match goes to the
 *   server that is using the smallest share of its own number.
 * @property {number} [holdMs] Its matches end when it has been away or frozen for so long, 5,000 by default.
 *   New matches go to other servers at once if its connection closes, and otherwise after this time.
 */

const MAX_MEMBERS = 1000;
const MODE_OPTIONS =
  "open maxPlayers maxSpectators joinAfterStart hostOnly serverOnly cellSize tickRate";

/** @param {Mode} mode */
export const tickRateOf = (mode) => mode.tickRate ?? 20;

/** @typedef {ReturnType<typeof readOptions>} Settings */

/** @param {ServeOptions} options */
export function readOptions(options) {
  const given = only(options, "ticket game version modes maxMatches holdMs");
  const { ticket, version, maxMatches = 1000, holdMs = 5000 } = given;
  if (!ticket)
    throw lacks("ticket", "an operator's ticket, from `roomlet[-hub] ticket --operator`");
  const game = given.game ?? gameOf(ticket);
  if (!game) throw lacks("game", "the game's name, since the ticket gives none");
  const modes = new Map(Object.entries(given.modes ?? {}));
  if (!modes.size) throw lacks("modes", "at least one mode");
  for (const [name, mode] of modes) {
    const { open, tickRate = 1, maxPlayers = 8, maxSpectators = 0 } = only(mode, MODE_OPTIONS);
    if (typeof open !== "function") throw lacks("open", `a function, in the mode "${name}"`);
    whole(
      "maxSpectators",
      maxSpectators,
      0,
      MAX_MEMBERS - whole("maxPlayers", maxPlayers, 1, MAX_MEMBERS),
    );
    whole("tickRate", tickRate, 1, 240);
  }
  return {
    /** The options of each of its connections. */
    hello: { ticket: ticket.trim(), game, version, holdMs, name: "server", storage: null },
    modes,
    maxMatches: whole("maxMatches", maxMatches, 1, 1_000_000),
  };
}

/** @param {string} field @param {string} what */
const lacks = (field, what) => new RoomletError("bad_field", `"${field}" needs ${what}.`, field);
