// What players send each other. The relay never reads it, so it is checked here.

import { confine } from "./arena.js";

/** @import { Room } from "./roomlet/index.js" */
/**
 * @typedef {object} Match Times are on the shared clock, in ms.
 * @property {number} startedAt Tells this match from the one before.
 * @property {number} round
 * @property {number} it
 * @property {number} huntAt Until then, "it" is frozen.
 * @property {number} [awayAt] When "it" dropped, if it is away.
 * @property {number} [aloneAt] Since when all players but one are away.
 * @property {number} scoreAt When the next points are due.
 * @property {number} endsAt The end of the round.
 * @property {Record<number, number>} scores
 * @property {string[]} [winners] Once it is over. These are names, since a winner may leave.
 */

export const POSITION = 1; // A key of each player's State.
export const MATCH = 1; // A key of the room's State.
export const CHAT = 1; // A channel for events.

/** @param {Uint8Array | null} [bytes] */
function parse(bytes) {
  try {
    return bytes ? JSON.parse(new TextDecoder().decode(bytes)) : null;
  } catch {
    return null;
  }
}

/** @param {Uint8Array | null} [bytes] */
export function readPosition(bytes) {
  const { x, y, time } = parse(bytes) ?? {};
  if (![x, y, time].every(Number.isFinite)) return null;
  return { ...confine({ x, y }), time: Number(time) };
}

/** @type {(room: Room) => Match | null} */
export function readMatch(room) {
  const match = parse(room.state.get(MATCH));
  if (!match?.scores || typeof match.scores !== "object") return null;
  const { startedAt, round, it, huntAt, scoreAt, endsAt, scores, winners = [] } = match;
  const numbers = [startedAt, round, it, huntAt, scoreAt, endsAt, ...Object.values(scores)];
  if (!numbers.every(Number.isFinite)) return null;
  if (!Array.isArray(winners) || winners.some((name) => typeof name !== "string")) return null;
  return room.status === "waiting" || startedAt === room.startedAt ? match : null;
}
