// The manual's hook, in React's StrictMode on Vite's development server.
import assert from "node:assert/strict";
import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { createServer } from "vite";
import { answered, gameOn } from "../../clients/js/test/support/hub.js";
import { examples } from "../../clients/js/test/support/manual.js";
import { next, world } from "../../clients/js/test/support/world.js";
import { launchBrowser } from "./support/browser.js";
import { startHub } from "./support/hub.js";

const RELOADS = 4;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
let project, vite, browser, hub;

async function writeProject() {
  await cp(here("react"), project, { recursive: true });
  await mkdir(join(project, "node_modules"));
  for (const name of ["react", "react-dom"]) {
    await symlink(here(`../../node_modules/${name}`), join(project, "node_modules", name));
  }
  // A copy, since Vite bundles an installed package but not a linked one.
  await cp(here("../../clients/js"), join(project, "node_modules/roomlet"), { recursive: true });

  const [manual] = examples("docs/reference/javascript.md", "tsx");
  // Without its wait the hook connects twice at once, as one that a game maker writes would.
  const eager = manual.replace("queueMicrotask(", "((run) => run())(");
  assert.notEqual(eager, manual);
  const hooks = `export { useRoomlet as manual } from "./manual.ts";
    export { useRoomlet as eager } from "./eager.ts";`;
  for (const [name, code] of Object.entries({ manual, eager, hooks })) {
    await writeFile(join(project, `${name}.ts`), code);
  }
}

before(async () => {
  project = await mkdtemp(join(tmpdir(), "roomlet-react-"));
  await writeProject();
  const server = { host: "127.0.0.1", port: 0 };
  vite = await createServer({ root: project, configFile: false, logLevel: "warn", server });
  await vite.listen();
  browser = await launchBrowser();
  hub = await startHub();
});

after(async () => {
  await Promise.all([browser?.close(), vite?.close(), hub?.stop()]);
  await rm(project, { recursive: true });
});

/** Plays in the host's room through some reloads, and then unmounts the game. */
async function keepsOneSeat(t, host, query) {
  const page = await browser.newPage();
  t.after(() => page.close());
  const shown = async () => JSON.parse(await page.locator("output").textContent());
  const search = new URLSearchParams({ ...query, roomName: host.name });
  await page.goto(`${vite.resolvedUrls.local[0]}?${search}`);
  const seat = await shown();
  assert.equal(seat.id, host.me + 1, seat.error);
  assert.equal(await page.evaluate(() => window.effects), 2, "StrictMode runs each effect twice");
  for (let count = 0; count < RELOADS; count++) {
    await page.reload();
    assert.deepEqual(await shown(), seat);
  }
  const left = next(host, "playerLeft");
  await page.evaluate(() => window.root.unmount());
  const [{ id }, code] = await left;
  assert.deepEqual([id, code, host.players.size], [seat.id, "quit", 1]);
}

for (const hook of ["manual", "eager"]) {
  test(`the ${hook} hook keeps one seat on a relay`, async (t) => {
    const { relay, player } = await world(t);
    const host = await (await player()).joinOrCreate("den");
    await keepsOneSeat(t, host, { hook, address: relay.url, game: "test" });
  });

  test(`the ${hook} hook makes one guest on a hub, and keeps its seat`, async (t) => {
    const { game, player } = gameOn(t, hub);
    const host = await (await player()).joinOrCreate("den");
    const guestsBefore = await answered(hub, "/v1/guests");
    await keepsOneSeat(t, host, { hook, address: hub.url, game });
    assert.equal(await answered(hub, "/v1/guests"), guestsBefore + 1);
  });
}
