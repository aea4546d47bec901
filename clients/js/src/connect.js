import { withBadLink } from "./bad-link.js";
import { only, timeLimit, trimmed, whole } from "./checks.js";
import { Client } from "./client.js";
import { Connection } from "./connection.js";
import { RoomletError } from "./error.js";
import { Hub } from "./hub.js";
import { loadNetwork } from "./network.js";
import { Router } from "./router.js";
import { isHubAddress, socketUrl } from "./socket.js";
import { claimSlot, deviceId } from "./storage.js";
import { tabSuffix } from "./tabs.js";
import { counted } from "./traffic.js";
import { hasWebTransport } from "./webtransport.js";

/** @import { ConnectOptions } from "./types.js" */

/**
 * Connects to a relay (`ws://`, `wss://` or a bare host) or a hub (`http://`, `https://` or a Hub).
 * @param {string | URL | Hub} address @param {ConnectOptions} options @returns {Promise<Client>}
 */
export async function connect(address, options) {
  if (address instanceof Hub) return connectHub(address, options);
  if (!isHubAddress(address)) return (await connectRelay(address, options)).client;
  const { game = "", storage, timeoutMs } = only(options, OPTIONS);
  return connectHub(new Hub(address, { game, storage, timeoutMs }), options);
}

const OPTIONS =
  "game version name properties ticket device storage timeoutMs allowGaps holdMs udp badLink";
const [MIN_HOLD_MS, MAX_HOLD_MS] = [1000, 2 ** 32 - 1];

/** @param {ConnectOptions} options */
async function read(options) {
  const { storage, timeoutMs, ticket, udp, badLink, device, ...rest } = only(options, OPTIONS);
  const webTransport = ((udp ?? true) && hasWebTransport()) || undefined;
  const hello = { ...rest, game: options?.game, ticket: trimmed(ticket), webTransport };
  hello.allowGaps ||= undefined;
  if (hello.holdMs != null) whole("holdMs", hello.holdMs, MIN_HOLD_MS, MAX_HOLD_MS);
  const [real, suffix] = await Promise.all([loadNetwork(), tabSuffix(storage)]);
  return {
    hello: { ...hello, device: device === undefined ? deviceId(suffix) : device },
    network: counted(badLink == null ? real : withBadLink(real, badLink)),
    storage,
    timeoutMs: timeLimit(timeoutMs),
  };
}

/** @param {string | URL} address @param {ConnectOptions} options */
export async function connectRelay(address, options) {
  const url = socketUrl(address);
  const { hello, network, storage, timeoutMs } = await read(options);
  const connection = new Connection(network, url, hello);
  const slot = claimSlot(JSON.stringify([url, hello.game, hello.version]), storage);
  try {
    await connection.open(timeoutMs, slot.token);
  } catch (error) {
    // The seat may still be held, for the next try.
    slot.release(false);
    throw withCure(error);
  }
  slot.save(connection.session.token);
  const client = new Client(connection, network.totals, () => slot.release(true), null);
  return { connection, client };
}

/** @param {any} error */
function withCure(error) {
  if (!["connect_failed", "connect_timeout", "bad_frame"].includes(error.code)) return error;
  const cure = "Is a relay running there? A hub's address starts with http:// or https://.";
  return new RoomletError(error.code, `${error.message} ${cure}`);
}

/** @param {Hub} hub @param {ConnectOptions} options */
async function connectHub(hub, options) {
  const { hello, network, storage, timeoutMs } = await read(options);
  if (hello.ticket) {
    const message = "A hub makes the tickets. To say who the player is, log in with a Hub.";
    throw new RoomletError("bad_field", message, "ticket");
  }
  hello.game ??= hub.game;
  await hub.ensureLogin();
  /** @param {string | null} account */
  const slotOf = (account) =>
    claimSlot(JSON.stringify([hub.address, hello.game, hello.version, account]), storage);
  const router = new Router(hub, network, hello, slotOf, timeoutMs);
  await router.takeKeptSeat();
  return new Client(router, network.totals, () => router.slot.release(true), hub);
}
