/** @import { AnyErrorCode } from "./types.js" */

/** A refusal or a lost connection. `code` is stable, and `message` is a sentence for people. */
export class RoomletError extends Error {
  /** @param {AnyErrorCode} code @param {string} message @param {string} [field] */
  constructor(code, message, field) {
    super(message || code);
    this.name = "RoomletError";
    /** Says what went wrong, for programs. @readonly @type {AnyErrorCode} */
    this.code = code;
    /** The option at fault, if it is one. @readonly */
    this.field = field;
  }
}

/** @type {WeakMap<object, string>} The code of the match that refused, if another might not. */
export const refusers = new WeakMap();

/** @param {{ code: string, message: string, field?: string, room?: string }} json */
export function errorFrom({ code, message, field, room }) {
  const error = new RoomletError(code, message, field);
  if (room) refusers.set(error, room);
  return error;
}

export const quitError = () => new RoomletError("quit", "You closed the connection.");
export const closedError = () => new RoomletError("closed", "The connection is closed.");
export const gapError = () =>
  new RoomletError("gap", "The answer was lost. The request may have been carried out.");
export const tooOldError = () =>
  new RoomletError(
    "unknown_request",
    "This relay or hub is too old to have modes, spectators or ticks.",
  );
