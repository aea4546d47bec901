import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { after, before, test } from "node:test";
import { startProxy } from "../../clients/js/test/support/proxy.js";
import { world } from "../../clients/js/test/support/world.js";
import { History, SPAN_MS } from "../../platform-linux/admin/history.js";
import { explain } from "../../platform-linux/admin/reasons.js";
import { launchBrowser, until } from "./support/browser.js";
import { BINARY } from "./support/relay.js";

const HOSTILE = '<img src="x" onerror="alert(1)">&amp;\\';
const PAGE_FILES = new URL("../../platform-linux/admin/", import.meta.url);

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

async function startWorld(t, flags = []) {
  const made = await world(t, ["--admin", "127.0.0.1:0", ...flags]);
  const found = () => /serving metrics on http:\S+:(\d+)/.exec(made.relay.log());
  return { ...made, adminPort: Number((await until("it serves", found))[1]) };
}

async function openPage(t, port, options) {
  const page = await browser.newPage(options);
  t.after(() => page.close());
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  // Chromium logs each request that an outage fails.
  const isFault = (line) => line.type() === "error" && !line.text().includes("net::ERR_");
  page.on("console", (line) => isFault(line) && errors.push(line.text()));
  await page.goto(`http://127.0.0.1:${port}/`);
  const figure = (title) =>
    page.locator("figure", { has: page.locator("figcaption", { hasText: title }) });
  const shows = (selector, hasText, within = page) =>
    within.locator(selector, { hasText }).waitFor();
  /** Where each shape of a graph starts and ends, and its top, from 0 to 100. */
  const shapes = (title, selector) =>
    figure(title).evaluate((card, selector) => {
      const boxes = [...card.querySelectorAll(selector)].map((shape) => shape.getBBox());
      return boxes.map(({ x, y, width }) => ({ from: x, to: x + width, top: y }));
    }, selector);
  return { page, errors, figure, shows, shapes };
}

test("the admin page follows the relay, and keeps private rooms private", async (t) => {
  const { player, proxy, adminPort } = await startWorld(t, ["--max-players=6", "--seat-hold=9m"]);
  const { page, errors, figure, shows, shapes } = await openPage(t, adminPort);
  const players = figure("Players");
  await shows(".value", /^0$/, players);
  await shows("#status", /^Running$/);

  const link = await proxy();
  const [ada, bo, cy] = [await player({ game: "<b>tag" }), await player(), await player()];
  const open = await ada.joinOrCreate(HOSTILE);
  const hidden = await bo.joinOrCreate("hideout", { private: true });
  await Promise.all([player(), player(), player({ via: link })]);
  await assert.rejects(player(), { code: "server_full" });
  link.down();
  await shows(".legend", /2 playing\s*3 in the lobby\s*1 away/, players);
  assert.match(await players.getAttribute("class"), /high/);

  cy.close();
  await shows(".numbers", /^\s*5 of 6\s*peak 6\s*$/, players);
  assert.doesNotMatch(await players.getAttribute("class"), /high/);
  assert.deepEqual(await players.locator(".scale span").allTextContents(), ["6", "3", "0"]);
  assert.match(await players.locator(".span").textContent(), /^2 min ago.*now$/);
  const topOf = async (layer) => Math.min(...(await shapes("Players", layer)).map((it) => it.top));
  assert.equal(Math.round(await topOf(".layer0 .line")), 67, "2 of 6 are playing");
  assert.equal(Math.round(await topOf(".layer2 .line")), 0, "the parts add up to the peak");
  for (const title of await page.locator("figcaption").allTextContents()) {
    const hasLine = async () => (await shapes(title, ".line")).some(({ from, to }) => to > from);
    await until(`${title} has a line`, hasLine);
  }

  await shows("#room-count", /^2 rooms$/);
  const row = page.locator("#rooms tr", { hasText: open.code });
  const cells = await row.locator("td").allTextContents();
  assert.deepEqual(cells.slice(1), ["<b>tag", open.code, HOSTILE, "1"]);
  assert.equal(await page.locator("#rooms :is(b, img)").count(), 0);
  const fetched = await (await page.request.get(`${page.url()}rooms.json`)).text();
  assert.doesNotMatch(fetched + (await page.content()), RegExp(`${hidden.code}|hideout`));
  await shows("#disconnects tr", /^quit.*on purpose\.1$/);
  await shows("#disconnects tr", /^server_full.*--max-players\.1$/);
  assert.deepEqual(errors, []);
});

test("an outage, a quick restart and a sleeping tab each leave a gap", async (t) => {
  const [first, second] = [await startWorld(t), await startWorld(t)];
  await first.seat([{}, {}]);
  const link = await startProxy(first.adminPort);
  t.after(link.stop);
  const { page, errors, figure, shows, shapes } = await openPage(t, link.port);

  const hasGapAfter = async (what, cause) => {
    const count = async (selector) => (await shapes("Rooms", selector)).length;
    await shows("#status", /^Running/);
    const [lines, gaps] = [await count(".line"), await count(".gap")];
    await cause();
    await until(`${what} has broken the line`, async () => (await count(".line")) > lines);
    assert.ok((await count(".gap")) > gaps, what);
  };
  await hasGapAfter("an outage", async () => {
    link.down();
    await shows("#status", "Not answering");
    await shows(".value", /^–$/, figure("Players"));
    assert.ok((await shapes("Rooms", ".gap")).some(({ to }) => Math.round(to) === 100));
    link.up();
  });
  await hasGapAfter("a restart", async () => {
    link.target = second.adminPort;
    await shows("#status", "restarted");
  });
  await hasGapAfter("a sleep", () =>
    page.evaluate(() => {
      const { now } = Date;
      Date.now = () => now() + 20_000;
    }),
  );
  assert.deepEqual(errors, []);
});

test("it counts a drain down, says when rooms are left out, and fits a phone", async (t) => {
  const { relay, player, adminPort } = await startWorld(t, ["--drain-time", "90m"]);
  for (let number = 10; number < 30; number++) {
    const client = await player({ game: "W".repeat(64) });
    await client.joinOrCreate(`${"W".repeat(62)}${number}`);
  }
  const phone = { viewport: { width: 390, height: 844 } };
  const { page, errors, shows } = await openPage(t, adminPort, phone);
  await shows("#room-count", /^12 of 20 rooms$/);
  assert.equal(await page.locator("#notice").isVisible(), false);

  void relay.stop("SIGTERM");
  await shows("#status", "Stopping");
  const notice = () => page.locator("#notice").textContent();
  const earlier = await notice();
  assert.match(earlier, /stops in (8\d|90) min \d+ s/);
  await assert.rejects(player(), { code: "stopping" });
  await shows("#disconnects tr", "stopping");
  await until("it counts down", async () => (await notice()) !== earlier);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

  await relay.stop("SIGTERM");
  await shows("#notice", /has not answered since .* It was stopping/);
  assert.deepEqual(errors, []);
});

test("no rate is reckoned across a gap, and old samples are forgotten", () => {
  const history = new History();
  const rateAfter = (count, at) => {
    history.add({ sent_bytes_total: count }, at);
    return history.current.rate("sent_bytes_total");
  };
  assert.deepEqual([rateAfter(10, 50_000), rateAfter(30, 52_000)], [NaN, 10]);
  assert.deepEqual([rateAfter(5, 53_000), rateAfter(6, 54_000)], [NaN, 1], "a restart");
  assert.deepEqual([rateAfter(7, 20_000), history.samples.length], [NaN, 1], "a clock set back");
  history.miss(21_000 + SPAN_MS);
  assert.deepEqual([history.runs(), history.gaps(200_000)], [[], [[20_000, 200_000]]]);
});

test("the page names only real flags, and explains each code that closes a connection", () => {
  const read = (path) => readFileSync(new URL(path, PAGE_FILES), "utf8");
  const help = execFileSync(BINARY, ["--help"], { encoding: "utf8" });
  const named = readdirSync(PAGE_FILES).flatMap(
    (name) => read(name).match(/(?<=`)--[\w-]+/g) ?? [],
  );
  assert.ok(named.includes("--pool-size"));
  for (const flag of named) assert.ok(help.match(/--[\w-]+/g).includes(flag), flag);

  const [closing] = /## Drops[^]*?## Refusals/.exec(read("../../docs/reference/errors.md"));
  const codes = closing.match(/^\| `.*? \|/gm).flatMap((cell) => cell.match(/[a-z_]+/g));
  assert.ok(codes.includes("banned"));
  for (const code of codes) assert.notEqual(explain(code), explain("unheard_of"), code);
});
