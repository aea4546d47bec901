// Usage: node play.js plain|tls|hub COMMAND...
// Runs a relay without TLS, one with it, or a hub, and plays through it. scripts/check-release
// copies this into a project that has installed the npm tarball. It runs it there, beside
// ticket.key, pages/ and localhost.pem, which Node trusts.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { connect, Hub } from "roomlet";
import { serve } from "roomlet/server";
import { Server } from "./server.js";

const [kind, ...command] = process.argv.slice(2);
const [isHub, hasTls] = [kind === "hub", kind !== "plain"];
const game = "release";
const KEY = ["--ticket-key-file", "ticket.key"];
const PAGES = ["--pages", "pages"];

const text = (bytes) => new TextDecoder().decode(bytes);
const next = (emitter, name) => new Promise((got) => emitter.on(name, (...args) => got(args)));

async function page(url) {
  const response = await fetch(url);
  assert.equal(response.status, 200, url);
  return response.text();
}

/** Seats two players. Returns their room's `code`, `check`, which plays in it, and `close`. */
async function openRoom(url) {
  const ada = await connect(url, { game, name: "Ada" });
  const bo = await connect(url, { game, name: "Bo" });
  const room = await ada.quickMatch({ maxPlayers: 2 });
  const other = await bo.quickMatch({ maxPlayers: 2 });
  async function check() {
    const heard = next(room, "eventReceived");
    other.send("hello");
    const [bytes, from] = await heard;
    assert.equal(`${room.players.get(from).name}: ${text(bytes)}`, "Bo: hello");
  }
  return { code: room.code, check, close: () => [ada, bo].forEach((player) => player.close()) };
}

/** The same for one player and a match server, which deals it a card for each request. */
async function openMatch(url, ticket) {
  const open = (match) =>
    match.onRequest("deal", ({ card }, player) => {
      match.setPrivateState(player.id, 1, card);
      return "dealt";
    });
  // An emulated relay can take longer to restart than the default hold.
  const server = await serve(url, { ticket, game, modes: { solo: { open } }, holdMs: 30_000 });
  const player = await connect(url, { game });
  const room = await player.quickMatch({ mode: "solo" });
  let cards = 0;
  async function check() {
    const card = `card ${++cards}`;
    assert.equal(await room.request("deal", { card }), "dealt");
    while (text(room.privateState.get(1)) !== card) await next(room, "privateStateChanged");
  }
  return { code: room.code, check, close: () => (player.close(), server.close()) };
}

async function checkOperator(url, ticket, codes) {
  const options = { env: { ...process.env, ROOMLET_TICKET: ticket } };
  const operator = "node_modules/.bin/roomlet-operator";
  const { stdout } = await promisify(execFile)(operator, [url, "rooms"], options);
  for (const code of codes) assert.match(stdout, new RegExp(code));
}

/** Fetches the console's page, and all that it and its scripts name. */
async function checkConsole(url) {
  const files = new Set([`${url}/console/`]);
  for (const file of files) {
    const names = (await page(file)).matchAll(/(?:src=|href=|from )"([\w./-]+\.\w+)"/g);
    for (const [, name] of names) files.add(new URL(name, file).href);
  }
  assert.ok(files.has(`${url}/console/views/accounts.js`), [...files].join());
}

const server = new Server(isHub, command);
const flags = [...KEY, "--keep-rooms", "--data", mkdtempSync("data-")];
if (!isHub) flags.push("--tickets-optional");
if (hasTls) flags.push("--tls-cert", "localhost.pem", "--tls-key", "localhost.pem");
await server.start(hasTls ? [...flags, ...PAGES] : flags);
const ticket = server.output("ticket", "--operator", ...KEY);

const web = `${hasTls ? "https" : "http"}://localhost:${server.relayPort}`;
const url = isHub ? web : web.replace("http", "ws");
const plainUrl = isHub
  ? `http://127.0.0.1:${server.hubPort}`
  : `ws://127.0.0.1:${server.relayPort}`;
if (hasTls) assert.equal(await page(web), readFileSync("pages/index.html", "utf8"));
if (isHub) {
  await checkConsole(url);
  const hub = new Hub(url, { game });
  await hub.register("Ada", "a long password");
  await hub.save("bag", { coins: 3 });
}
const rooms = [await openRoom(plainUrl), await openRoom(url), await openMatch(url, ticket)];
for (const room of rooms) await room.check();

await server.stop("SIGTERM");
await server.start(flags);
for (const room of rooms) await room.check();
await checkOperator(
  url,
  ticket,
  rooms.map(({ code }) => code),
);
if (isHub) {
  const hub = new Hub(url, { game });
  await hub.logIn("Ada", "a long password");
  assert.deepEqual((await hub.load("bag")).value, { coins: 3 });
} else {
  // It has no --pages now. The demo's client reaches the crate through a symbolic link.
  assert.match(await page(web), /<canvas/);
  assert.match(await page(`${web}/roomlet/index.js`), /stayConnected/);
}

for (const room of rooms) await room.close();
await server.stop("SIGINT");
console.log(`played through ${command.at(-1)}, as "${kind}"`);
// A match server's last request may be unanswered, and it would try to resume for all of its hold.
process.exit();
