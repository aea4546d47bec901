// The demo, the example world and a match server, through a restart with --keep-rooms.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { connect } from "../../clients/js/src/index.js";
import { serveModes } from "../../clients/js/test/support/serving.js";
import { OPEN } from "../../clients/js/test/support/tickets.js";
import { next, record, text } from "../../clients/js/test/support/world.js";
import { OWN_TLS } from "../godot/support/tls.js";
import { FAILED_TRY, launchBrowser, until } from "./support/browser.js";
import { startRestartable } from "./support/restart.js";
import * as tag from "./support/tag-page.js";
import * as world from "./support/world-page.js";

const { hasBadge, hold, row, say, scoreOf, shows } = tag;
const LIMIT = { timeout: 120_000 };

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser?.close());

/** Opens a page as a player. The test fails if the page has had an error by its end. */
async function open(t, url, name) {
  const page = await browser.newPage({ viewport: world.VIEWPORT, ignoreHTTPSErrors: true });
  const errors = [];
  t.after(async () => {
    await page.close();
    assert.deepEqual(
      errors.filter((error) => !FAILED_TRY.test(error)),
      [],
    );
  });
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
  await world.drawSlowly(page);
  await page.goto(url);
  await tag.rename(page, name);
  return page;
}

const chatOf = (page) => page.locator("#log li").allTextContents();

test("the demo plays through a restart, over https and over http", LIMIT, async (t) => {
  const relay = await startRestartable(t, OWN_TLS);
  const ada = await open(t, relay.httpUrl.replace("http", "https"), "Ada");
  await ada.click("#create button");
  await hasBadge(ada, "Ada", "host");
  const bob = await open(t, `${relay.httpUrl}/#${await ada.innerText("#code")}`, "Bob");
  const bothShow = (...what) => Promise.all([ada, bob].map((page) => shows(page, ...what)));
  await row(ada, "Bob").waitFor();
  await tag.start(ada, bob);
  await bothShow("#path", "WebTransport");
  await until("Bob scores", () => scoreOf(bob, "Bob"));

  let score;
  await relay.restart(async () => {
    await bothShow("#connection", "Reconnecting");
    await bothShow("#path", "WebSocket");
    score = await scoreOf(bob, "Bob");
    await say(bob, "Still there?");
  });
  for (const page of [ada, bob]) await page.locator("#connection").waitFor({ state: "hidden" });
  await bothShow("#log", "Still there?");
  for (const page of [ada, bob]) assert.ok((await scoreOf(page, "Bob")) >= score);
  await bothShow("#path", "WebTransport");

  await until("Bob scores on", async () => (await scoreOf(bob, "Bob")) > score);
  await tag.walkToCorner(bob, "Bob", ada);
  await hold(ada, ["KeyA", "KeyW"], () => shows(bob, "#status", "You are it!"));
  await until("Ada scores", () => scoreOf(bob, "Ada"));
  for (const page of [ada, bob]) await hasBadge(page, "Ada", "host");
  assert.deepEqual(await chatOf(bob), ["Bob Still there?"]);
});

test("the example world goes on through a restart, with its Rules' data", LIMIT, async (t) => {
  const server = await startRestartable(t, [], world.WORLD);
  const ada = await open(t, server.httpUrl, "Ada");
  await shows(ada, "#position", ",");
  // Rules that had her back at the spawn would take her next step from here for a leap.
  await world.walkTo(ada, [970, 700]);
  await say(ada, "before");
  await shows(ada, "#log", "before");
  const pulls = await ada.textContent("#pulls");

  await server.restart(async () => {
    await shows(ada, "#status", "Reconnecting");
    await say(ada, "meanwhile");
  });
  await shows(ada, "#log", "meanwhile");
  await world.clickOn(ada, world.PORTAL);
  await shows(ada, "#map", "cave");
  assert.equal(await ada.textContent("#pulls"), pulls);
  // Nobody has been in the cave, so only a tick since the restart can have placed its slimes.
  await until("a slime is drawn", () => world.find(ada, world.SLIME));
  assert.deepEqual(await chatOf(ada), ["Ada before", "Ada meanwhile"]);
});

test("a match server resumes its match after a restart, and is given more", LIMIT, async (t) => {
  const relay = await startRestartable(t, OPEN);
  const played = [];
  let finishThinking;
  function open(match) {
    match.on("playerJoined", ({ id, name }) => match.setPrivateState(id, 1, `hand of ${name}`));
    match.onRequest("think", () => new Promise((resolve) => (finishThinking = resolve)));
    match.onRequest("play", ({ card }) => played.push(card));
  }
  const server = await serveModes(t, relay.url, { duel: { maxPlayers: 2, open } });
  async function enter(name) {
    const client = await connect(relay.url, { game: "test", name });
    t.after(() => client.close());
    return Object.assign(await client.quickMatch({ mode: "duel" }), { client });
  }
  const [ada, bob] = [await enter("Ada"), await enter("Bob")];
  const [match] = server.matches;
  for (const room of [ada, bob]) await room.updatePlayer({ ready: true });
  await Promise.all([next(ada, "started"), next(bob, "started"), match.start()]);
  assert.equal(await bob.request("play", { card: 7 }), 1);
  const answers = [ada.request("think")];
  await until("the server has the request", () => finishThinking);
  const told = [ada, bob].map((room) => record(room, "hostLost", "playerLeft", "ended"));

  const dropped = next(bob.client, "reconnecting");
  await relay.restart(async () => {
    await dropped;
    finishThinking("pass");
    answers.push(bob.request("play", { card: 8 }));
    match.setPrivateState(bob.me, 2, "drawn");
  });
  assert.deepEqual(await Promise.all(answers), ["pass", 2]);
  await until("Bob has drawn", () => bob.privateState.has(2));
  const hands = [ada, bob].map((room) => [...room.privateState.values()].map(text));
  assert.deepEqual(hands, [["hand of Ada"], ["hand of Bob", "drawn"]]);

  const cy = await enter("Cy");
  assert.deepEqual(
    server.matches.map(({ code }) => code),
    [ada.code, cy.code],
  );
  assert.equal(server.matches[0], match);
  match.end({ winner: bob.me });
  await until("the match is over", () => !ada.active && !bob.active);
  for (const log of told) assert.deepEqual(log, [["ended", { winner: bob.me }]]);
  assert.deepEqual([played, server.errors], [[7, 8], []]);
});
