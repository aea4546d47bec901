import { loadDial } from "./socket.js";
import { Transport } from "./webtransport.js";

/**
 * @typedef {Pick<Transport, "isReady" | "send" | "probe" | "close">} Datagrams
 * @typedef {object} Network How a client reaches relays. One can be wrapped around another.
 * @property {import("./socket.js").Dial} dial
 * @property {(...args: ConstructorParameters<typeof Transport>) => Datagrams} openDatagrams
 */

/** @returns {Promise<Network>} */
export async function loadNetwork() {
  return { dial: await loadDial(), openDatagrams: (...args) => new Transport(...args) };
}
