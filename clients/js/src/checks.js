// Slips that the relay cannot see, since it ignores what it does not know.

import { RoomletError } from "./error.js";

export const CHANGES = "locked joinAfterStart properties private password";
export const ROOM_OPTIONS = `maxPlayers maxSpectators hostMigration hostGraceMs cellSize tickRate ${CHANGES}`;
const MAX_CELLS = 32_000;

/**
 * Returns `options`, if it is absent or an object with no keys but the space-separated `known`.
 * @template {object} T @param {T | undefined} options @param {string} known @returns {Partial<T>}
 */
export function only(options, known) {
  if (options === undefined) return {};
  const names = known.split(" ");
  const isObject = typeof options === "object" && options !== null;
  const stray = isObject ? Object.keys(options).find((key) => !names.includes(key)) : undefined;
  if (isObject && stray === undefined) return options;
  const problem = isObject ? `There is no option "${stray}" here` : "Options must be an object";
  throw new RoomletError("bad_field", `${problem}: use { ${names.join(", ")} }.`, stray);
}

/** Text that looks the same must compare the same. @param {any} text */
export const normal = (text, form = "NFC") =>
  typeof text === "string" ? text.normalize(form) : text;

/** @param {any} ticket */
export const trimmed = (ticket) => (ticket?.trim?.() ?? ticket) || undefined;

/** A longer timer would fire at once. */
export const timeLimit = (timeoutMs = 10_000) => Math.min(timeoutMs, 2 ** 31 - 1);

/**
 * As `only`, with the password in its normal form.
 * @template {{ password?: string }} T @param {T | undefined} options @param {string} known
 */
export function roomOptions(options, known) {
  const given = only(options, known);
  // JSON would turn NaN into null, and so into a room without ticks.
  if ("tickRate" in given && given.tickRate != null) whole("tickRate", given.tickRate, 1, 240);
  return { ...given, password: normal(options?.password) };
}

/** @param {string} field @param {any} value @param {number} min @param {number} max */
export function whole(field, value, min, max) {
  if (Number.isInteger(value) && value >= min && value <= max) return Number(value);
  const message = `"${field}" needs a whole number from ${min} to ${max}.`;
  throw new RoomletError("bad_field", message, field);
}

/**
 * @param {any} position @param {number | null} cellSize
 * @returns {import("./types.js").Position | null}
 */
export function point(position, cellSize) {
  if (position == null) return null;
  const limit = cellSize ? MAX_CELLS * cellSize : Number.MAX_VALUE;
  /** @param {unknown} axis */
  const fits = (axis) => typeof axis === "number" && Math.abs(Math.fround(axis)) <= limit;
  const { 0: x, 1: y, length } = position;
  if (length === 2 && fits(x) && fits(y)) return [x, y];
  const message = `A position is [x, y]: finite, and within ${MAX_CELLS} cells of the origin.`;
  throw new RoomletError("bad_position", message, "position");
}
