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
export const HEADER_BYTES = 12;
/** The id that stands for the host, and that owns the room's State. */
export const HOST = 1;
/** Far above any relay's limit. It only keeps a stray server from claiming gigabytes. */
const MAX_BODY_BYTES = 1 << 24;

/**
 * @typedef {{ kind: number, mode: number, channel: number, peer: number, body: Uint8Array,
 *   json?: any }} Frame
 */

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/**
 * @param {number} kind @param {{ mode?: number, channel?: number, peer?: number }} header
 * @param {import("./types.js").Bytes} data
 */
export function encode(kind, { mode = 0, channel = 0, peer = 0 }, data) {
  const body = toBytes(data);
  const frame = new Uint8Array(HEADER_BYTES + body.length);
  const view = new DataView(frame.buffer);
  frame[0] = kind;
  frame[1] = mode;
  view.setUint16(2, channel, true);
  view.setUint32(4, peer, true);
  view.setUint32(8, body.length, true);
  frame.set(body, HEADER_BYTES);
  return frame;
}

/** One number for a State frame's mode and key. @param {Uint8Array} frame */
export const stateId = (frame) => (frame[1] << 16) | (frame[3] << 8) | frame[2];

/** @param {unknown} data */
function toBytes(data) {
  if (typeof data === "string") return encoder.encode(data);
  if (ArrayBuffer.isView(data))
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw new RoomletError("bad_field", "Send a string, an ArrayBuffer or a view of one.", "bytes");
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
      const json = kind === SESSION || kind === CONTROL ? JSON.parse(decoder.decode(body)) : null;
      const channel = view.getUint16(2, true);
      yield { kind, mode, channel, peer: view.getUint32(4, true), body, json };
    }
  }
}
