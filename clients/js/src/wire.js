import { RoomletError } from "./error.js";

export const SESSION = 1;
export const CONTROL = 2;
export const EVENT = 3;
export const UNRELIABLE = 4;
export const STATE = 5;
export const DELETE = 6;
export const ACK = 7;
export const PING = 8;
export const PONG = 9;
export const RECORD = 10;
/** The bits of a State frame's mode. */
export const [OF_ROOM, PLACED] = [1, 2];
/** The modes of private State, which is for the player or the team in `peer`. */
export const [FOR_PLAYER, FOR_TEAM] = [4, 8];
/** The bit of a game message's mode that says that it belongs to a tick. The relay takes it off. */
export const PERIODIC = 128;
export const HEADER_BYTES = 12;
const POSITION_BYTES = 8;
/** The id that stands for the host, and that owns the room's State. */
export const HOST = 1;
/** From here up, channels and State keys are the Godot addon's own. */
export const FIRST_RESERVED = 0xf000;
/** The reserved channels between a match's server and its players. Each event is a JSON object. */
export const [REQUEST, ANSWER, RESULT] = [0xf800, 0xf801, 0xf802];
/** A server ignores a larger request, and those past so many of one player's that are waiting. */
export const [MAX_REQUEST_BYTES, MAX_OPEN_REQUESTS] = [4096, 64];
/** Far above any relay's limit. It only keeps a stray server from claiming gigabytes. */
const MAX_BODY_BYTES = 1 << 24;
/** What a hub's player is told before meeting a relay. */
export const DEFAULT_LIMITS = {
  bodyBytes: 65524,
  controlBytes: 8192,
  textBytes: 64,
  propertyBytes: 1024,
  roomPlayers: 1000,
  playerStateBytes: 128 << 10,
  roomStateBytes: 1 << 20,
  backlogBytes: 2 << 20,
  messagesPerSecond: 5000,
  bytesPerSecond: 2 << 20,
  holdMs: 30_000,
};

/** @import { Bytes, Position } from "./types.js" */

/**
 * @typedef {{ kind: number, mode: number, channel: number, peer: number, body: Uint8Array,
 *   json?: any }} Frame
 */

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/**
 * @param {number} kind @param {{ mode?: number, channel?: number, peer?: number }} header
 * @param {Bytes} data @param {Position | null} [position]
 */
export function encode(kind, { mode = 0, channel = 0, peer = 0 }, data, position) {
  const body = toBytes(data);
  const start = HEADER_BYTES + (position ? POSITION_BYTES : 0);
  const frame = new Uint8Array(start + body.length);
  const view = new DataView(frame.buffer);
  frame[0] = kind;
  frame[1] = position ? mode | PLACED : mode;
  view.setUint16(2, channel, true);
  view.setUint32(4, peer, true);
  view.setUint32(8, frame.length - HEADER_BYTES, true);
  position?.forEach((axis, at) => view.setFloat32(HEADER_BYTES + 4 * at, axis, true));
  frame.set(body, start);
  return frame;
}

/** @param {Uint8Array} frame */
export const channelOf = (frame) => (frame[3] << 8) | frame[2];

/** One number for a State frame's owner and key, placed or not. @param {Uint8Array} frame */
export function stateId(frame) {
  if (!isPrivate(frame[0], frame[1])) return ((frame[1] & OF_ROOM) << 16) | channelOf(frame);
  return privateId({ mode: frame[1], peer: peerOf(frame), channel: channelOf(frame) });
}

/** @param {Uint8Array} frame */
export const peerOf = (frame) => new DataView(frame.buffer, frame.byteOffset).getUint32(4, true);

/** The `stateId` of a private key. @param {Pick<Frame, "mode" | "peer" | "channel">} frame */
export const privateId = ({ mode, peer, channel }) =>
  (2 * peer + (mode === FOR_TEAM ? 3 : 2)) * 0x10000 + channel;

/** Whether a frame is about private State. @param {number} kind @param {number} mode */
export const isPrivate = (kind, mode) => (kind === STATE || kind === DELETE) && mode >= FOR_PLAYER;

/** Whether a frame gives its sender a new position. @param {Uint8Array} frame */
export const isMove = (frame) => frame[0] === STATE && frame[1] === PLACED;

/**
 * A State frame's value and position.
 * @param {number} mode @param {Uint8Array} body @returns {[Uint8Array, Position | null]}
 */
export function splitState(mode, body) {
  if (!(mode & PLACED)) return [body, null];
  const view = new DataView(body.buffer);
  return [body.slice(POSITION_BYTES), [view.getFloat32(0, true), view.getFloat32(4, true)]];
}

/** @param {Uint8Array} body @returns {any} */
export const parseJson = (body) => JSON.parse(decoder.decode(body));

/** @param {unknown} data */
function toBytes(data) {
  if (typeof data === "string") return encoder.encode(data);
  if (ArrayBuffer.isView(data))
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw new RoomletError("bad_field", "Send a string, an ArrayBuffer or a view of one.", "bytes");
}

/** How many frames there are from `start` on. @param {Uint8Array} bytes @param {number} start */
export function countFrames(bytes, start) {
  let count = 0;
  for (let at = start; at + HEADER_BYTES <= bytes.length; count++) {
    // A DataView would cost an allocation for each message. No body is longer than three bytes say.
    at += HEADER_BYTES + (bytes[at + 8] | (bytes[at + 9] << 8) | (bytes[at + 10] << 16));
  }
  return count;
}

/** Cuts a byte stream into frames. Each body gets a buffer of its own. */
export class Reader {
  #header = new Uint8Array(HEADER_BYTES);
  #target = this.#header;
  #filled = 0;

  /** @param {Uint8Array} chunk @returns {Generator<Frame>} */
  *read(chunk) {
    const header = this.#header;
    const view = new DataView(header.buffer);
    for (;;) {
      const part = chunk.subarray(0, this.#target.length - this.#filled);
      chunk = chunk.subarray(part.length);
      this.#target.set(part, this.#filled);
      this.#filled += part.length;
      if (this.#filled < this.#target.length) return;
      this.#filled = 0;
      if (this.#target === header) {
        const length = view.getUint32(8, true);
        if (length > MAX_BODY_BYTES) throw new RangeError("a frame is too long");
        this.#target = new Uint8Array(length);
        continue;
      }
      const [kind, mode] = header;
      const body = this.#target;
      this.#target = header;
      const json = kind === SESSION || kind === CONTROL ? parseJson(body) : null;
      const channel = view.getUint16(2, true);
      yield { kind, mode, channel, peer: view.getUint32(4, true), body, json };
    }
  }
}
