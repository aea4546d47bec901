// Bans at a relay's address. A relay forgets its bans when it stops, so a hub keeps them if it can.

import { RoomletError } from "../../src/index.js";
import { socketUrl } from "../../src/socket.js";
import { print, warn } from "../format.js";
import { banAccount, unbanAccount } from "../hub/accounts.js";
import { HubApi } from "../hub/api.js";
import { lookUpAccount, noSuchAccount, playingAs } from "../hub/find-account.js";

/** @import { Identity, Operator } from "../../src/operator.js" */
/** @import { Relay } from "./commands.js" */

/** @typedef {Identity & { reason?: string, seconds?: number }} Ban */

/** A hub answers at once, and a port that ignores the request should not hold up a ban. */
const PROBE_MS = 10_000;

/** The hub that answers at the relay's own host, port and path, or `null`. @param {Relay} relay */
async function hubBehind({ address, ticket }) {
  const hub = new HubApi(socketUrl(address).replace(/^ws/, "http"), ticket);
  // No account has this id, so only a hub that takes the ticket says so.
  const code = await hub.request("GET", ["accounts", "-"], { timeoutMs: PROBE_MS }).then(
    () => null,
    (error) => (error.code === "unavailable" ? Promise.reject(error) : error.code),
  );
  if (code === "not_operator") warn("A hub answers at this address, but refuses this ticket.");
  return code === "account_not_found" ? hub : null;
}

/** @param {Operator} operator @param {Ban} ban */
async function banOnRelay(operator, ban) {
  const before = await operator.players();
  await operator.ban(ban);
  const remaining = new Set((await operator.players()).map(({ number }) => number));
  // An IPv6 address stands for its /64, so only the relay knows whom an address matches.
  const { length } = before.filter(
    ({ number, account, device }) =>
      !remaining.has(number) &&
      (ban.address || (account && account === ban.account) || (device && device === ban.device)),
  );
  const removed = length ? `${length} player${length === 1 ? "" : "s"}` : "nobody";
  warn(
    `The relay removed ${removed}. Only that relay has the ban, and a stop without ` +
      "--keep-rooms ends it. With a hub, " +
      "ban the account at the hub's address, which starts with http:// or https://.",
  );
}

/** @param {Relay} relay @param {Ban} ban */
export async function ban(relay, ban) {
  const { account: text, ...rest } = ban;
  if (!text) return banOnRelay(relay.operator, ban);
  const hub = await hubBehind(relay);
  const account = hub && (await lookUpAccount(hub, text));
  if (hub && account) {
    print((await banAccount(hub, account, rest)).sentence);
    if (rest.address || rest.device) await banOnRelay(relay.operator, rest);
    return;
  }
  const players = await relay.operator.players();
  if (!players.some((player) => player.account === text)) {
    if (hub) throw await noSuchAccount(hub, text, players);
    const hint = playingAs(text, players);
    if (hint) throw new RoomletError("account_not_found", `Nobody was banned. ${hint}`);
  }
  await banOnRelay(relay.operator, ban);
}

/** @param {Relay} relay @param {Identity} identity */
export async function unban(relay, identity) {
  // The relay can have a ban of its own, on an account that the hub does not know.
  await relay.operator.unban(identity);
  const text = identity.account;
  const hub = text && (await hubBehind(relay));
  if (!hub) return;
  const account = await lookUpAccount(hub, text);
  if (account) return print((await unbanAccount(hub, account)).sentence);
  const players = await relay.operator.players();
  if (players.some((player) => player.account === text)) return;
  const error = await noSuchAccount(hub, text, players);
  error.message += " Any ban that the relay itself had on that text is lifted.";
  throw error;
}
