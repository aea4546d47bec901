// What a maker meets in a browser on their own computer: tabs as players, a bad link and its figures.
/* global me, room */
import assert from "node:assert/strict";
import { once } from "node:events";
import https from "node:https";
import { after, before, test } from "node:test";
import { gameOn } from "../../clients/js/test/support/hub.js";
import { record, text } from "../../clients/js/test/support/world.js";
import { PLAIN_HOST, launchBrowser, until } from "./support/browser.js";
import { selfSigned } from "./support/certificates.js";
import { serveScripts } from "./support/files.js";
import { startHub } from "./support/hub.js";
import { openPlayerPage } from "./support/player-page.js";

let browser, hub, site;
before(async () => {
  browser = await launchBrowser("game.localhost");
  [hub, site] = [await startHub(), await serveScripts()];
});
after(() => Promise.all([browser?.close(), hub?.stop(), site?.stop()]));

/** A room on the hub, and a browser profile whose tabs can enter it. */
async function setUp(t, url = site.url) {
  const { game, player } = gameOn(t, hub);
  const host = await (await player()).create();
  const context = await browser.newContext({ ignoreHTTPSErrors: true });
  t.after(() => context.close());
  async function openTab() {
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }
  /** Resolves to the player's account and seat, which is an error's code if they were refused. */
  const enter = (page, options) =>
    page.evaluate(
      async ([url, code, { storage, ...options }]) => {
        const { connect } = await import("/clients/js/src/index.js");
        const me = (window.me = await connect(url, { ...options, storage: window[storage] }));
        const room = me.room ?? (await me.join(code).catch((error) => ({ me: error.code })));
        return { account: me.account, seat: room.me };
      },
      [hub.url, host.code, { game, ...options }],
    );
  return { host, openTab, enter };
}

const stored = (page) => page.evaluate(() => ({ ...localStorage }));

test("two tabs are two players, who keep their seats through reloads and are kicked apart", async (t) => {
  const { host, openTab, enter } = await setUp(t);
  const [first, second] = [await openTab(), await openTab()];
  const [ada, bo] = [await enter(first), await enter(second)];
  assert.notEqual(ada.account, bo.account);

  // The second tab comes back first, and must not take the place that looks free.
  await Promise.all([first.reload(), second.reload()]);
  assert.deepEqual([await enter(second), await enter(first)], [bo, ada]);

  await host.kick(bo.seat, { bar: true });
  await first.evaluate(() => me.room.leave());
  await Promise.all([first.reload(), second.reload()]);
  assert.deepEqual(await enter(second), { ...bo, seat: "barred" });
  assert.deepEqual(await enter(first), { ...ada, seat: bo.seat + 1 });
});

test("the first tab has the login and the device that release 0.1.0 stored", async (t) => {
  const { openTab, enter } = await setUp(t);
  const { hub: login } = await gameOn(t, hub).player();
  const old = { [`roomlet:token:${hub.url}`]: login.token, "roomlet:device": "old" };
  const page = await openTab();
  await page.evaluate((old) => void Object.assign(localStorage, old), old);
  assert.equal((await enter(page)).account, login.account.id);
  assert.equal((await enter(page)).account, login.account.id, "one page is one player");
  assert.deepEqual(await stored(page), old);
});

test("a duplicated tab is another player, and a new tab follows one that was closed", async (t) => {
  const { openTab, enter } = await setUp(t, site.url.replace("127.0.0.1", "localhost"));
  const first = await openTab();
  const ada = await enter(first);
  const [copy] = await Promise.all([
    first.waitForEvent("popup"),
    first.evaluate(() => void window.open(location.href)),
  ]);
  await copy.waitForLoadState();
  const bo = await enter(copy);
  assert.notEqual(bo.account, ada.account);

  await copy.close();
  const locks = () => first.evaluate(async () => (await navigator.locks.query()).held.length);
  await until("the browser has freed the tab's lock", async () => (await locks()) === 1);
  assert.equal((await enter(await openTab())).account, bo.account);
});

test("a tab whose place was taken while it was away becomes another player", async (t) => {
  const { openTab, enter } = await setUp(t, site.url.replace("127.0.0.1", "game.localhost"));
  const first = await openTab();
  const ada = await enter(first);
  await first.reload();
  const locks = () => first.evaluate(async () => (await navigator.locks.query()).held.length);
  await until("the browser has freed the page's lock", async () => (await locks()) === 0);
  assert.equal((await enter(await openTab())).account, ada.account);
  assert.notEqual((await enter(first)).account, ada.account);
});

test("tabs are one person on a deployed page, and with a storage of the program's own", async (t) => {
  const secure = https.createServer(selfSigned(PLAIN_HOST), site.listeners("request")[0]);
  await once(secure.listen(0, "127.0.0.1"), "listening");
  t.after(() => secure.close().closeAllConnections());
  for (const [url, options] of [
    [`https://${PLAIN_HOST}:${secure.address().port}`, {}],
    [site.url, { storage: "localStorage" }],
  ]) {
    const { openTab, enter } = await setUp(t, url);
    const [first, second] = [await openTab(), await openTab()];
    assert.ok(await first.evaluate(() => Boolean(navigator.locks)));
    const { account } = await enter(first, options);
    assert.equal((await enter(second, options)).account, account);
    assert.deepEqual(
      Object.keys(await stored(second)).filter((key) => / tab /.test(key)),
      [],
    );
  }
});

test("a page that may not take locks still plays", async (t) => {
  const { openTab, enter } = await setUp(t);
  const page = await openTab();
  await page.evaluate(() => {
    navigator.locks.request = () => Promise.reject(new DOMException("Denied.", "SecurityError"));
  });
  assert.equal((await enter(page)).seat, 3);
});

/** A page whose datagrams work, in a room on the hub with a player in Node. */
async function datagramPlayer(t, options) {
  const { game, player } = gameOn(t, hub);
  const mate = await (await player()).create();
  const page = await openPlayerPage(t, browser, site.url);
  const { id } = await page.enter(hub.url, { game, ...options }, mate.code);
  await page.usesUdp();
  return { page, mate, id };
}

test("a bad link really loses datagrams each way, but a key's last value arrives", async (t) => {
  const badLink = { delayMs: 10, jitterMs: 20, loss: 0.2 };
  const { page, mate, id } = await datagramPlayer(t, { badLink });
  await page.run(() => (window.roll = Math.random));
  const up = record(mate, "eventReceived");
  const ways = {
    up: {
      send: (text, reliable) =>
        page.run(([t, reliable]) => room.send(t, { reliable }), [text, reliable]),
      heard: () => up.map(([, text]) => text),
    },
    down: { send: (text, reliable) => mate.send(text, { reliable }), heard: page.heard },
  };
  let count = 0;
  for (const [way, { send, heard }] of Object.entries(ways)) {
    // A busy machine can put an event on the stream, which loses nothing, so one try would not do.
    await until(`an event is lost on its way ${way}`, async () => {
      const name = `event ${++count}`;
      await page.run(() => void (Math.random = window.roll));
      await page.usesUdp();
      await page.run(() => void (Math.random = () => 0));
      await send(name, false);
      await send(`after ${name}`, true);
      await until("the next event arrives", async () => (await heard()).includes(`after ${name}`));
      return !(await heard()).includes(name);
    });
  }
  await page.write("last");
  await until("the value arrives", () => text(mate.players.get(id).state.get(1)) === "last");
});

test("the figures name the datagrams' path, and count what takes it", async (t) => {
  const { page, mate } = await datagramPlayer(t);
  /** Runs in the page. Nothing else can be sent before a microtask, so the counts are exact. */
  async function measureStep() {
    const before = me.stats();
    room.setState(1, "lost");
    room.setState(1, "kept");
    room.send("kept", { reliable: false });
    await null;
    const grown = (key) => me.stats()[key] - before[key];
    return [before.path, ...["messagesSent", "bytesSent", "messagesDropped"].map(grown)].join();
  }
  // One datagram has a header of 20 bytes, and each of its frames one of 12.
  const expected = ["webtransport", 2, 20 + 2 * 16, 1].join();
  await until("a step takes one datagram", async () => (await page.run(measureStep)) === expected);

  const before = await page.run(() => me.stats());
  const heardBefore = (await page.heard()).length;
  const heard = async () => (await page.heard()).length - heardBefore;
  await until("events arrive", async () => {
    for (let i = 0; i < 5; i++) mate.send("x".repeat(100), { reliable: false });
    return (await heard()) >= 50;
  });
  const { messagesReceived, bytesReceived } = await page.run(() => me.stats());
  assert.ok(messagesReceived >= before.messagesReceived + 50);
  assert.ok(bytesReceived >= before.bytesReceived + 50 * 112);
});
