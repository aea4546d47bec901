// The guide's game, from the files and the commands on its page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { examples } from "../../clients/js/test/support/manual.js";
import { launchBrowser, until } from "./support/browser.js";
import { startRelay } from "./support/relay.js";

const GUIDE = "docs/guides/browser.md";
const COIN = "🟡";

/** Follows the guide with the relay that the tests have built, on a free loopback port. */
async function serveGame(t) {
  const home = await mkdtemp(join(tmpdir(), "roomlet-guide-"));
  t.after(() => rm(home, { recursive: true }));
  const [makeFolder, serve] = examples(GUIDE, "sh")[1].trim().split("\n");
  execFileSync("sh", ["-c", makeFolder], { cwd: home });
  const [program, flag, name, ...rest] = serve.split(" ");
  assert.deepEqual([program, rest], ["roomlet", []]);
  const relay = await startRelay([flag, join(home, name)]);
  t.after(() => relay.stop());
  await writeFile(join(home, "my-game/index.html"), examples(GUIDE, "html")[0]);
  await writeFile(join(home, "my-game/game.js"), examples(GUIDE, "js").join("\n"));
  return relay;
}

/** Runs in a page, and keeps the place of each text of the last frame in `window.drawn`. */
function recordDrawing() {
  const pen = CanvasRenderingContext2D.prototype;
  const { clearRect, fillText } = pen;
  window.drawn = {};
  pen.clearRect = function (...area) {
    window.drawn = {};
    clearRect.apply(this, area);
  };
  pen.fillText = function (text, x, y) {
    window.drawn[text] = { x, y };
    fillText.call(this, text, x, y);
  };
}

const placeOf = (tab, text) =>
  until(`"${text}" is drawn`, () => tab.evaluate((text) => window.drawn[text], text));

const grabCoin = async (tab) => tab.click("canvas", { position: await placeOf(tab, COIN) });

test("two tabs play the guide's game, through a reload and a change of host", async (t) => {
  const relay = await serveGame(t);
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const context = await browser.newContext();
  await context.addInitScript(recordDrawing);
  const errors = [];
  context.on("weberror", (error) => errors.push(error.error().stack));
  async function open(label) {
    const tab = await context.newPage();
    await tab.goto(relay.httpUrl);
    await placeOf(tab, label);
    return tab;
  }
  const host = await open("Player 2: 0");
  const guest = await open("Player 3: 0");
  const bothShow = (text) => Promise.all([host, guest].map((tab) => placeOf(tab, text)));

  await guest.hover("canvas", { position: { x: 400, y: 100 } });
  await until("the host sees the move", async () => (await placeOf(host, "Player 3: 0")).x === 400);

  await grabCoin(host);
  await bothShow("Player 2: 1");
  await grabCoin(guest);
  await bothShow("Player 3: 1");

  await guest.reload();
  await grabCoin(guest);
  await bothShow("Player 3: 2");

  await host.close();
  await until("the other player scores as the host", async () => {
    await grabCoin(guest);
    return guest.evaluate(() => !window.drawn["Player 3: 2"]);
  });
  await placeOf(guest, "Player 2: 1");
  assert.deepEqual(errors, []);
});
