import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { world } from "./support/world.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const TYPED = `
import { connect, RoomletError, Smoother, type Player, type Room } from "roomlet";
const me = await connect("localhost", { game: "tag", storage: sessionStorage });
const room: Room = await me.create({ maxPlayers: 4 });
room.on("leave", (id, code, player: Player) => id.toFixed() + code.trim() + player.name);
me.on("close", (error: RoomletError | null) => error?.code.trim());
new Smoother().push(me.now(), [(await me.list()).rooms[0].playerCount]);
// @ts-expect-error
room.on("evnet", () => {});
// @ts-expect-error
room.on("state", (key, bytes) => bytes.length);
// @ts-expect-error
room.send("hi", { to: "nobody" });
// @ts-expect-error
me.create({ maxPlayers: "4" });
`;

test("in an empty project, the tarball has its types and runs the manual's examples", async (t) => {
  const project = await mkdtemp(join(tmpdir(), "roomlet-package-"));
  t.after(() => rm(project, { recursive: true }));
  const run = (program, args, cwd = project) =>
    promisify(execFile)(program, args, { cwd, timeout: 60_000 }).catch((error) =>
      assert.fail(`${error.message}\n${error.stdout}`),
    );
  await run("npm", ["pack", "--pack-destination", project], here(".."));
  await writeFile(join(project, "package.json"), '{ "type": "module" }');
  const { version } = JSON.parse(await readFile(here("../package.json")));
  await run("npm", ["install", "--offline", `./roomlet-${version}.tgz`]);

  await writeFile(join(project, "typed.ts"), TYPED);
  const flags = "--strict --noEmit --module nodenext --target es2022 typed.ts".split(" ");
  await run(here("../../../node_modules/.bin/tsc"), flags);

  const { relay } = await world(t);
  for (const page of ["../README.md", "../../../docs/javascript.md"]) {
    const blocks = [...(await readFile(here(page), "utf8")).matchAll(/```js\n(.*?)```/gs)];
    assert.ok(blocks.length);
    for (const [, code] of blocks) {
      const script = code.replaceAll("localhost:6754", `localhost:${relay.port}`);
      const { stdout } = await run(process.execPath, ["--input-type=module", "--eval", script]);
      const promised = [...code.matchAll(/\/\/ prints: (.*\n)/g)].map(([, line]) => line);
      assert.equal(stdout, promised.join(""));
    }
  }
});
