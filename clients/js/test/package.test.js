import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startHub } from "../../../tests/web/support/hub.js";
import { examples, manual } from "./support/manual.js";
import { KEY, OPEN, OPERATOR, sign } from "./support/tickets.js";
import { world } from "./support/world.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** A program that was written against release 0.1.0. Add to it, but change nothing. */
const RELEASED = `
import { connect, Hub, RoomletError, Smoother, type Player, type Room, type Save } from "roomlet";
import { connectOperator } from "roomlet/operator";
const me = await connect("localhost", { game: "tag", storage: sessionStorage });
const room: Room = await me.create({ maxPlayers: 4 });
room.on("playerLeft", (player: Player, code) => code.trim() + player.name);
me.on("closed", (error: RoomletError | null) => error?.code.trim());
new Smoother().push(me.now(), [(await me.list()).rooms[0].playerCount]);
const operator = await connectOperator("localhost", { ticket: "" });
(await operator.watch()).on("playerGone", (player) => player.address.trim());
const hosted: Room = await operator.host("@isle", { cellSize: 100, standing: true });
hosted.setRoomState(1, "", { position: [1, 2] });
hosted.on("playerEnteredView", (player) => player.position?.[0]);
await operator.restoreState(await operator.open("@copy"), await operator.exportState(hosted));
const hub = new Hub("http://localhost:6755", { game: "tag", storage: null });
const id: string = (await hub.logIn("Ada", "long enough")).id;
const save: Save | null = await hub.load("bag", { account: id });
await hub.save("bag", save?.value, { public: true });
const there = await connect(hub, { game: "tag" });
(await there.returnToRoom()).returnPosition?.[0].toFixed();
await there.list({ after: (await there.list()).next });
const own = new RoomletError("of_my_game", "It is mine.");
let reason = own.code;
if (reason === "of_a_newer_relay") reason = id;
room.on("playerLeft", (player, code) => code === "of_a_newer_relay");
room.on("eventReceived", (bytes: Uint8Array, from: number) => bytes.length + from);
const copy: ReadonlyMap<number, Uint8Array> = room.state;
// @ts-expect-error
there.hub.logOut();
// @ts-expect-error
room.locked = true;
// @ts-expect-error
room.state.set(1, new Uint8Array());
// @ts-expect-error
room.players.get(2)!.ready = true;
// @ts-expect-error
operator.kick("Ada");
// @ts-expect-error
room.on("evnet", () => {});
// @ts-expect-error
room.on("stateChanged", (key, bytes, from, position) => position.length);
// @ts-expect-error
room.send("hi", { to: "nobody" });
// @ts-expect-error
me.create({ maxPlayers: "4" });
`;

const NEWER = `
import type { Client, ClientEvents, ErrorCode, Player, Room, RoomEvents } from "roomlet";
import type { Operator, Watch, WatchEvents } from "roomlet/operator";
declare const me: Client, room: Room, player: Player, operator: Operator;
const watch: Watch = await operator.watch();
watch.on("roomGone", (...[gone]: WatchEvents["roomGone"]) => gone.number);
me.on("announcement", (...[text]: ClientEvents["announcement"]) => text.trim());
room.on("eventReceived", (bytes) => new Blob([bytes]));
room.on("stateChanged", (key, bytes) => new Blob([bytes, player.state.get(key)!]));
room.on("roomStateChanged", (key, bytes) => new Blob([bytes, room.state.get(key)!]));
declare function inflate(bytes: Uint8Array): Uint8Array;
room.on("eventReceived", (bytes: Uint8Array) => { bytes = inflate(bytes); });
// @ts-expect-error
room.on("eventReceived", (bytes) => bytes.trim());
// @ts-expect-error
const event: keyof RoomEvents = "evnet";
// @ts-expect-error
const code: ErrorCode = "room_ful";
`;

/** A program that compiles only if the manual's tables have exactly the codes of `ErrorCode`, once each. */
function everyErrorCode() {
  const [tables] = manual("docs/reference/errors.md").split("## Only in Godot");
  const cells = tables.match(/^\| `[^|]+/gm).join();
  const fields = [...cells.matchAll(/`(\w+)`/g)].map(([, code]) => `${code}: 0`);
  return `export const all: Record<import("roomlet").ErrorCode, 0> = { ${fields} };`;
}

const reference = (name) => `docs/reference/${name}.md`;
const RUN = ["javascript", "rooms", "worlds", "matches", "hub", "moderation"].map(reference);
const PAGES = ["clients/js/README.md", ...RUN];
const COMPILED = [...PAGES, reference("ranked")];

test("in an empty project, the tarball has its types, and compiles and runs the manual's examples", async (t) => {
  const project = await mkdtemp(join(tmpdir(), "roomlet-package-"));
  t.after(() => rm(project, { recursive: true }));
  const env = { ...process.env, TICKET_KEY: KEY, ROOMLET_TICKET: await sign(OPERATOR) };
  const run = (program, args, cwd = project) =>
    promisify(execFile)(program, args, { cwd, env, timeout: 60_000 }).catch((error) =>
      assert.fail(`${error.message}\n${error.stdout}`),
    );
  await run("npm", ["pack", "--pack-destination", project], here(".."));
  await writeFile(join(project, "package.json"), '{ "type": "module" }');
  const { version } = JSON.parse(await readFile(here("../package.json")));
  await run("npm", ["install", "--offline", `./roomlet-${version}.tgz`]);

  await mkdir(join(project, "node_modules/@types"));
  for (const name of ["jose", "@types/node", "@types/react"]) {
    await symlink(here(`../../../node_modules/${name}`), join(project, "node_modules", name));
  }
  const programs = { released: RELEASED, newer: NEWER, codes: everyErrorCode() };
  for (const [index, code] of COMPILED.flatMap((page) => examples(page, "js|tsx?")).entries()) {
    programs[`example-${index}`] = code;
  }
  for (const [name, code] of Object.entries(programs)) {
    await writeFile(join(project, `${name}.ts`), code);
  }
  const flags = "--strict --noEmit --module nodenext --target es2022".split(" ");
  const files = Object.keys(programs).map((name) => `${name}.ts`);
  await run(here("../../../node_modules/.bin/tsc"), [...flags, ...files]);

  const { relay } = await world(t, OPEN);
  const listed = await run(join(project, "node_modules/.bin/roomlet-operator"), [
    relay.url,
    "rooms",
  ]);
  assert.match(listed.stdout, /^number/);
  const hub = await startHub();
  t.after(hub.stop);
  for (const page of PAGES) {
    for (const code of examples(page, "js")) {
      const script = code
        .replaceAll("localhost:6754", `localhost:${relay.port}`)
        .replaceAll("localhost:6755", `localhost:${hub.port}`);
      const { stdout } = await run(process.execPath, ["--input-type=module", "--eval", script]);
      const promised = [...code.matchAll(/\/\/ prints: (.*\n)/g)].map(([, line]) => line);
      assert.equal(stdout, promised.join(""));
    }
  }
});
