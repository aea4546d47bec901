import { RoomletError } from "./error.js";

/**
 * @typedef {{ open(): void, data(chunk: Uint8Array): void, close(reason: string): void }} Handlers
 * @typedef {{ send(bytes: Uint8Array<ArrayBuffer>): void, close(): void,
 *   bufferedAmount: number }} Socket
 * @typedef {(url: string, on: Handlers) => Socket} Dial
 */

/** Turns an address as people type it into a WebSocket URL. @param {string | URL} address */
export function socketUrl(address) {
  let text = String(address ?? "").replace(/\s/g, "");
  if (!text.includes("://")) {
    // An https page may use plain WebSockets only to its own machine.
    const local = /^(localhost|127\.[\d.]+|\[::1\])(:|\/|$)/i.test(text);
    const secure = globalThis.location?.protocol === "https:" && !local;
    text = secure ? `wss://${text}` : `ws://${text.replace(/^(\[.*\]|[^:/]+)(?=\/|$)/, "$1:6754")}`;
  }
  try {
    text = text.replace(/^http/i, "ws").replace(/#.*/, "");
    if (/^wss?:\/\/[^/]/i.test(text)) return new URL(text).href;
  } catch {
    // Refused below.
  }
  throw new RoomletError("bad_address", `"${address}" is not an address like localhost:6754.`);
}

/** @returns {Promise<Dial>} */
export async function loadDial() {
  // Node 20 has no WebSocket, and that of later versions does not say why it failed.
  if (!globalThis.WebSocket || globalThis.navigator?.userAgent?.startsWith("Node.js")) {
    return (await import("./node-socket.js")).dial;
  }
  return (url, on) => {
    const socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    socket.onopen = on.open;
    socket.onmessage = ({ data }) => typeof data === "string" || on.data(new Uint8Array(data));
    socket.onclose = ({ code, reason }) => on.close(reason || `WebSocket status ${code}`);
    return socket;
  };
}
