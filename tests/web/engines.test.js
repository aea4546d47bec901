// The JavaScript client in each browser engine.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { answered, gameOn } from "../../clients/js/test/support/hub.js";
import { startProxy } from "../../clients/js/test/support/proxy.js";
import { world } from "../../clients/js/test/support/world.js";
import { SCENARIOS, testScenarios } from "../conformance/runner/suite.js";
import { until } from "./support/browser.js";
import { ENGINES } from "./support/engines.js";
import { serveScripts } from "./support/files.js";
import { startHub } from "./support/hub.js";
import { pageClient } from "./support/puppet.js";

/** The conformance scenarios that lean most on a browser, and the servers to play each file on. */
const SERVERS = {
  "lobby.txt": "relay",
  "messages.txt": "relay",
  "resume.txt": "relay",
  "gaps.txt": "relay",
  "hub.txt": "hub",
};
const NEEDS_GOOD_TIMING = [
  // A browser's clock can be too coarse to measure a round trip on loopback.
  "players share a clock from the moment that they connect",
  "the same game is played on a relay and through a hub",
  // All players share one page, whose browser delays new sockets after failed ones.
  "events arrive once and in order through cuts in mid-frame",
  "an idle host pings often enough to outlast a short grace, but an absent one does not",
  "reconnecting stops once the seat's hold has passed",
  "offline, State is coalesced and the queue of events has a bound",
  "a relay that stays silent for all of the time limit gets another try",
];
const IN_BROWSERS = SCENARIOS.filter(({ name }) => !NEEDS_GOOD_TIMING.includes(name)).map(
  (scenario) => ({ ...scenario, on: scenario.on.filter((on) => on === SERVERS[scenario.file]) }),
);
const SIDE_BY_SIDE = 4;

let hub;
before(async () => (hub = await startHub()));
after(() => hub?.stop());

/** Begins to connect, and leaves the promise in the page as `connecting`. A `storage` is a name. */
const startConnecting = (page, url, options) =>
  page.evaluate(
    async ([url, options]) => {
      const { connect } = await import("/clients/js/src/index.js");
      window.connecting = connect(url, { ...options, storage: window[options.storage] });
    },
    [url, options],
  );

const accountOf = (page) => page.evaluate(async () => (await window.connecting).account);

/** Connects, joins `code` unless a seat came back, and returns the player's id and account. */
async function enter(page, url, game, code) {
  await startConnecting(page, url, { game });
  return page.evaluate(async (code) => {
    const me = await window.connecting;
    return [(me.room ?? (await me.join(code))).me, me.account];
  }, code);
}

/** Runs in a page. No browser promises how soon one tab sees what another has stored. */
function fetchOnceStored(key) {
  const { fetch } = window;
  window.fetch = async (...args) => {
    while (!localStorage.getItem(key)) await new Promise((resolve) => setTimeout(resolve, 10));
    return fetch(...args);
  };
}

for (const [engine, launch] of Object.entries(ENGINES)) {
  describe(engine, () => {
    let browser;
    before(async () => (browser = await launch()));
    after(() => browser?.close());

    /** Opens tabs of one new origin. */
    async function openTabs(t, count) {
      const site = await serveScripts();
      t.after(site.stop);
      const pages = [];
      while (pages.length < count) {
        const page = await browser.newPage();
        t.after(() => page.close());
        await page.goto(site.url);
        pages.push(page);
      }
      return pages;
    }

    test("a reload keeps each tab's seat on a relay, and its seat and guest on a hub", async (t) => {
      const { relay, seat } = await world(t);
      const { game, player } = gameOn(t, hub);
      const [[onRelay], onHub] = [await seat([{}]), await (await player()).create()];
      const [first, second] = await openTabs(t, 2);
      const visit = async (page) => [
        await enter(page, relay.url, "test", onRelay.code),
        await enter(page, hub.url, game, onHub.code),
      ];
      const [ada, bo] = [await visit(first), await visit(second)];
      assert.notEqual(ada[1][1], bo[1][1]);
      for (const page of [first, second]) await page.reload();
      assert.deepEqual([await visit(second), await visit(first)], [bo, ada]);
    });

    test("two tabs that connect at once take turns, and keep one guest", async (t) => {
      const [via, [first, second]] = [await startProxy(hub.port), await openTabs(t, 2)];
      t.after(via.stop);
      const url = `http://127.0.0.1:${via.port}`;
      const guests = async () =>
        (await answered(hub, "/v1/guests")) - (await answered(hub, "/v1/me/delete"));
      const locks = () => second.evaluate(() => navigator.locks.query());
      // With this storage, tabs on loopback are one person, as those of a deployed page are.
      const options = { game: "test", timeoutMs: 60_000, storage: "localStorage" };
      const before = await guests();
      await second.evaluate(fetchOnceStored, `roomlet:token:${url}`);
      via.hold();
      await startConnecting(first, url, options);
      await until("the first tab has the lock", async () => (await locks()).held.length);
      await startConnecting(second, url, options);
      await until("the second tab waits for it", async () => (await locks()).pending.length);
      via.release();
      assert.equal(await accountOf(first), await accountOf(second));
      await until("no spare guest is left", async () => (await guests()) === before + 1);
    });

    testScenarios([pageClient(engine, () => browser)], IN_BROWSERS, SIDE_BY_SIDE);
  });
}
