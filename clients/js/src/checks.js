// Slips that the relay cannot see, since it ignores what it does not know.

import { RoomletError } from "./error.js";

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

/** @param {string} field @param {any} value @param {number} min @param {number} max */
export function whole(field, value, min, max) {
  if (Number.isInteger(value) && value >= min && value <= max) return Number(value);
  const message = `"${field}" needs a whole number from ${min} to ${max}.`;
  throw new RoomletError("bad_field", message, field);
}
