// Runs each command line of pinned/flags.txt with today's programs.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { connect } from "../../clients/js/src/index.js";
import { KEY, OPEN, OPERATOR, scratchFile, sign } from "../../clients/js/test/support/tickets.js";
import { world } from "../../clients/js/test/support/world.js";
import { selfSigned } from "../web/support/certificates.js";
import { HUB_BINARY, startCluster } from "../web/support/hub.js";
import { BINARY } from "../web/support/relay.js";
import { ROOT } from "./support/clients.js";
import { readList } from "./support/lists.js";

const { bin } = JSON.parse(readFileSync(join(ROOT, "clients/js/package.json")));
const PROGRAMS = {
  roomlet: [BINARY],
  "roomlet-hub": [HUB_BINARY],
  "roomlet-operator": [process.execPath, join(ROOT, "clients/js", bin["roomlet-operator"])],
};
const STATUSES = { succeeds: 0, refuses: 2 };
const SIGNS_OF_LIFE = {
  serves: ({ stderr }) => /listening/.test(stderr),
  prints: ({ stdout }) => stdout !== "",
};
const PEM = Object.values(selfSigned("localhost")).join("");

// The lines share a hub, which is slow to start. Each has a game and accounts of its own there.
const hub = await startCluster(2, ["--max-new-accounts", "1000"]);
after(() => hub.stop());

/** The values of a line's `$NAMES`: a folder with files, and a relay with a player in a room. */
async function surroundings(t) {
  const { relay, player, operator: connectOperator } = await world(t, OPEN);
  await (await player()).create();
  const operator = await connectOperator();
  const { number, room, device } = (await operator.players()).find((each) => each.room !== null);
  const folder = mkdtempSync(join(tmpdir(), "roomlet-flags-"));
  t.after(() => rmSync(folder, { recursive: true }));
  function file(name, text) {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  }
  const ticket = await sign(OPERATOR);
  mkdirSync(join(folder, "pages"));
  file("pages/index.html", "Hello");
  return {
    $PAGES: join(folder, "pages"),
    $PEM: file("both.pem", PEM),
    $FOLDER: folder,
    $KEY: file("ticket.key", KEY),
    $TICKET: ticket,
    $TICKET_FILE: file("ticket", ticket),
    $EXPORT: file("export.json", JSON.stringify(await operator.exportState(room))),
    $RELAY: `127.0.0.1:${relay.port}`,
    $PLAYER: number,
    $ROOM: room,
    $DEVICE: device,
  };
}

/** The values for a line that names `$HUB`: a guest in a room, with a save and a score. */
async function hubSurroundings(t, line) {
  const game = randomUUID();
  const guest = await connect(hub.url, { game });
  t.after(() => guest.close());
  await hub.admin("PUT", `/boards/${game}/laps`, { playersWrite: true });
  await hub.admin("PUT", `/queues/${game}/ranked`, {});
  await hub.admin("PUT", `/documents/${game}/news`, { value: 1, version: 0 });
  await guest.hub.submitScore("laps", 1);
  // A password is slow to hash, so only a line that needs a member gets one.
  const member = { name: game.slice(0, 8), password: "a long password" };
  if (line.includes("$MEMBER")) await hub.admin("POST", "/accounts", member);
  return {
    $HUB: hub.url,
    $HUB_TICKET: hub.ticket,
    $GAME: game,
    $VALUE: scratchFile("value.json", "2"),
    $GUEST: guest.account,
    $MEMBER: member.name,
    $CODE: (await guest.create()).code,
    $VERSION: (await guest.hub.save("bag", 1)).version,
    $RELAY_NAME: hub.relays[1].name,
  };
}

/** Runs the words until they end, or until `isEnough` is true of their output. */
async function run(words, isEnough) {
  const start = words.findIndex((word) => word in PROGRAMS);
  const variables = Object.fromEntries(words.slice(0, start).map((word) => word.split("=")));
  const [program, ...args] = [...PROGRAMS[words[start]], ...words.slice(start + 1)];
  const env = { ...process.env, ...variables };
  const child = spawn(program, args, { env, timeout: 30_000, killSignal: "SIGKILL" });
  // This is for reset-password. A program that reads nothing may have ended already.
  child.stdin.on("error", () => {}).end("another long password\n");
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
      if (isEnough(output)) child.kill("SIGKILL");
    });
  }
  const [status] = await once(child, "close");
  return { status, ...output };
}

async function check(t, line) {
  const values = await (line.includes("$HUB") ? hubSurroundings(t, line) : surroundings(t));
  const fill = (word) => word.replace(/\$\w+/g, (name) => values[name] ?? assert.fail(name));
  const [outcome, ...words] = line.split(" ").map(fill);
  const isAlive = SIGNS_OF_LIFE[outcome];
  const result = await run(words, isAlive ?? SIGNS_OF_LIFE.serves);
  const isAsPinned = isAlive ? isAlive(result) : result.status === STATUSES[outcome];
  assert.ok(isAsPinned, `It ended with ${result.status}, and said: ${result.stderr}`);
}

for (const line of readList("pinned/flags.txt")) test(line, (t) => check(t, line));

test("an unknown flag is refused before --help, so the lines with --help can fail", async (t) => {
  await check(t, "refuses roomlet --no-such-flag --help");
  await check(t, "refuses roomlet-hub --no-such-flag --help");
});
