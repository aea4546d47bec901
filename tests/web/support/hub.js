import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { SignJWT } from "jose";
import { RELAY_LISTENING, startRelay } from "./relay.js";
import { builtBinary, startServer } from "./server.js";

export const HUB_BINARY = process.env.ROOMLET_HUB || builtBinary("roomlet-hub");
export const HUB_LISTENING = /the hub is listening on 127\.0\.0\.1:(\d+)\D/;
const LINK_MS = 20_000;
const COMMAND = fileURLToPath(new URL("../../../clients/js/bin/operator.js", import.meta.url));

/**
 * Starts the real hub, all in one, on free loopback ports. Resolves to:
 * - `url`, `port` and `log()`
 * - `relays`: a list of `{ name, port, url }`
 * - `ticket`: an operator's, for the hub and its relays
 * - `sign(claims)`: a ticket with the hub's key
 * - `admin(method, path, body)`: the answer of a route after `/v1/admin`; it rejects if refused
 * - `restart()`: kills it, and resolves to a hub on the same data, with other ports
 * - `stop()`
 */
export async function startHub(flags = [], data) {
  const hub = await launch(["--relay-listen", "127.0.0.1:0", ...flags], data);
  hub.restart = async () => (await hub.kill(), startHub(flags, hub.data));
  const port = Number(RELAY_LISTENING.exec(hub.log())[1]);
  hub.relays.push({ name: "own", port, url: `ws://127.0.0.1:${port}` });
  return whenLinked(hub);
}

/**
 * As `startHub`, with relays in processes of their own, each as `startRelay` gives it and with a
 * `name`. `addRelay(flags)` starts one more. Neither PostgreSQL nor Valkey is needed.
 */
export async function startCluster(relayCount, flags = []) {
  const hub = await launch(["--no-relay", ...flags]);
  hub.addRelay = async (relayFlags = []) => {
    const name = `relay-${hub.relays.length + 1}`;
    const relay = await startRelay([...hub.keyFlags, "--relay-name", name, ...relayFlags]);
    hub.relays.push(Object.assign(relay, { name }));
    await hub.admin("PUT", `/relays/${name}`, { address: `127.0.0.1:${relay.port}` });
    await whenLinked(hub);
    return relay;
  };
  while (hub.relays.length < relayCount) await hub.addRelay();
  return hub;
}

async function newData() {
  const folder = await mkdtemp(join(tmpdir(), "roomlet-hub-"));
  const [key, keyFile] = [randomBytes(32).toString("base64"), join(folder, "ticket.key")];
  await writeFile(keyFile, `${key}\n`, { mode: 0o600 });
  return { folder, key, keyFile };
}

async function launch(flags, data) {
  data ??= await newData();
  const { folder, key, keyFile } = data;
  const keyFlags = ["--ticket-key-file", keyFile];
  const saveOften = flags.includes("--save-every") ? [] : ["--save-every", "1"];
  const all = ["--data", folder, ...keyFlags, ...saveOften, ...flags];
  const server = await startServer(HUB_BINARY, all, HUB_LISTENING);
  const url = `http://127.0.0.1:${server.port}`;
  const sign = (claims) =>
    new SignJWT({ sub: "tests", exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
      .setProtectedHeader({ alg: "HS256" })
      .sign(Buffer.from(key));
  const ticket = await sign({ operator: true });
  const relays = [];

  async function admin(method, path, body) {
    const response = await fetch(`${url}/v1/admin${path}`, {
      method,
      headers: { Authorization: `Bearer ${ticket}` },
      body: body && JSON.stringify(body),
    });
    const answer = await response.json();
    if (response.ok) return answer;
    throw Object.assign(new Error(`${method} ${path}: ${answer.message}`), { code: answer.code });
  }

  async function stop() {
    await Promise.all([server, ...relays].map((one) => one.stop?.()));
    await rm(folder, { recursive: true, force: true });
  }

  return { ...server, url, relays, keyFlags, data, ticket, sign, admin, kill: server.stop, stop };
}

/** Waits until the hub has a link to its newest relay. */
async function whenLinked(hub) {
  const { name } = hub.relays.at(-1);
  for (const deadline = Date.now() + LINK_MS; Date.now() < deadline; await sleep(20)) {
    const { relays } = await hub.admin("GET", "/relays");
    if (relays.some((relay) => relay.name === name && relay.status === "up")) return hub;
  }
  await hub.stop();
  throw new Error(`the hub did not link to ${name}\n${hub.log()}`);
}

/** Starts `roomlet-operator`. Returns `{ child, stdout, stderr, ended }`, and `ended` adds a `status`. */
export function startCommand(args, ticket) {
  const env = { ...process.env, ROOMLET_TICKET: ticket };
  const child = spawn(process.execPath, [COMMAND, ...args.map(String)], { env, timeout: 60_000 });
  const run = { child, stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => (run[name] += text));
  }
  run.ended = once(child, "close").then(([status]) => ({ ...run, status }));
  return run;
}
