// Connects again when a client has closed, which is where its own resuming ends.

import { only } from "./checks.js";
import { links } from "./client.js";
import { PASSING, SEAT_LOST, pause } from "./retry.js";
import { Router } from "./router.js";

/** @import { Client } from "./client.js" */
/** @import { RoomletError } from "./error.js" */

const [FIRST_PAUSE_MS, LAST_PAUSE_MS] = [250, 4000];
/** What time or a new connection can cure. Any other error is final, also an unknown one. */
const CURABLE = [
  ...PASSING,
  ...SEAT_LOST,
  ..."stopping server_full overloaded too_many_connections handshake_timeout too_slow".split(" "),
];

/**
 * Keeps a player connected. A client resumes short drops by itself. This makes a new client when
 * connecting fails, the seat is lost, or the relay stops, restarts or is full. It tries for ever,
 * with pauses that grow from 0.25 s to about 4 s.
 *
 * It resolves after `client.close()` or an abort. It rejects with any error that another try would
 * not cure, such as `removed`, `banned`, `logged_in_elsewhere` or a bad ticket or option. A kick
 * from a room leaves the client open, so it starts no new try.
 *
 * @param {() => Promise<Client>} open Calls `connect`. It runs for each try, so it can give the
 *   player's present name or a fresh ticket.
 * @param {object} options
 * @param {(client: Client) => unknown} options.onConnected Gets each new client, to add listeners
 *   and enter a room, unless a reload has kept `client.room`. If it throws or rejects, the client
 *   is closed, and the error counts as one of connecting.
 * @param {(error: RoomletError) => void} [options.onRetry] Is told why, before each pause.
 * @param {AbortSignal} [options.signal] Ends the tries, and closes the client.
 * @returns {Promise<void>}
 */
export async function stayConnected(open, options) {
  const given = only(options, "onConnected onRetry signal");
  const { onConnected, onRetry, signal = new AbortController().signal } = given;
  if (typeof open !== "function" || typeof onConnected !== "function") {
    throw new TypeError("stayConnected() needs a function that connects, and { onConnected }.");
  }
  let pauseMs = FIRST_PAUSE_MS;
  while (!signal.aborted) {
    const triedAt = performance.now();
    try {
      return await runClient(await open(), onConnected, signal);
    } catch (/** @type {any} */ error) {
      if (signal.aborted) return;
      if (!CURABLE.includes(error?.code)) throw error;
      onRetry?.(error);
    }
    // A relay that lets players in and drops them at once must not get them back ever faster.
    if (performance.now() - triedAt > LAST_PAUSE_MS) pauseMs = FIRST_PAUSE_MS;
    await pause(pauseMs, signal).catch(() => {});
    pauseMs = Math.min(2 * pauseMs, LAST_PAUSE_MS);
  }
}

/**
 * Settles when the client has closed.
 * @param {Client} client @param {(client: Client) => unknown} onConnected @param {AbortSignal} signal
 */
async function runClient(client, onConnected, signal) {
  const close = () => client.close();
  signal.addEventListener("abort", close);
  const link = links.get(client);
  // A hub's client outlives its relay. Closing it with an error keeps the player in their party.
  if (link instanceof Router) {
    link.onRoomLost = (cause) => CURABLE.includes(cause.code) && link.close(cause);
  }
  try {
    if (signal.aborted) return;
    await new Promise((resolve, reject) => {
      client.on("closed", (error) => (error ? reject(error) : resolve(null)));
      Promise.resolve(onConnected(client)).catch(reject);
    });
  } finally {
    signal.removeEventListener("abort", close);
    close();
  }
}
