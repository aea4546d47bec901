// The option `badLink` on a WebSocket. Its datagrams need a browser, so they are in tests/web.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mock, test } from "node:test";
import { promisify } from "node:util";
import { startHub } from "../../../tests/web/support/hub.js";
import { connect } from "../src/index.js";
import { withBadLink } from "../src/bad-link.js";
import { gameOn } from "./support/hub.js";
import { next, record, refusal, until, world } from "./support/world.js";

mock.method(console, "warn", () => {});

/** Node's timers can fire a little before their time. */
const EARLY_MS = 10;
const numbers = (count) => Array.from({ length: count }, (_, at) => String(at));
const texts = (log) => log.map(([, text]) => text);

/** How long an event takes from one room to the other. */
async function tripMs(from, to) {
  const [start, heard] = [performance.now(), next(to, "eventReceived")];
  from.send("");
  await heard;
  return performance.now() - start;
}

for (const [what, badLink, leastMs] of [
  ["a delay is added", { delayMs: 60 }, 60],
  ["jitter is added", { delayMs: 20, jitterMs: 80 }, 80],
  ["a lost piece comes a retransmission later", { loss: 1 }, 200],
]) {
  test(`${what}, each way`, async (t) => {
    t.mock.method(Math, "random", () => 0.75);
    const [good, bad] = await (await world(t)).seat([{}, { badLink }]);
    assert.ok((await tripMs(bad, good)) >= leastMs - EARLY_MS);
    assert.ok((await tripMs(good, bad)) >= leastMs - EARLY_MS);
    assert.ok(bad.client.rtt >= 2 * (leastMs - EARLY_MS));
  });
}

test("a stream loses and reorders nothing, up to the player's goodbye", async (t) => {
  const badLink = { delayMs: 5, jitterMs: 30, loss: 0.2 };
  const [good, bad] = await (await world(t)).seat([{}, { badLink }]);
  const [up, down] = [record(good, "eventReceived"), record(bad, "eventReceived")];
  for (const number of numbers(50)) {
    good.send(number);
    await good.client.list();
  }
  await until(() => down.length === 50);
  const left = next(good, "playerLeft");
  for (const number of numbers(50)) bad.send(number, { reliable: false });
  bad.client.close();
  assert.equal((await left)[1], "quit");
  assert.deepEqual([texts(up), texts(down)], [numbers(50), numbers(50)]);
});

test("cuts come again and again, on a hub's relay too, and each ends in a resume", async (t) => {
  const hub = await startHub();
  t.after(hub.stop);
  const { player } = gameOn(t, hub);
  const good = await (await player()).create();
  const log = record(good, "playerAway", "playerBack");
  const heard = record(good, "eventReceived");
  const [cutEveryMs, cutMs] = [1500, 300];
  const me = await player({ badLink: { delayMs: 5, cutEveryMs, cutMs } });
  const start = performance.now();
  const room = await me.join(good.code);
  for (const cut of [1, 2]) {
    await next(me, "reconnecting");
    assert.equal(me.stats().path, null);
    room.send(`in cut ${cut}`);
    await next(me, "reconnected");
    assert.ok(performance.now() - start >= cut * (cutEveryMs + cutMs));
  }
  await until(() => heard.length === 2);
  assert.deepEqual(texts(heard), ["in cut 1", "in cut 2"]);
  assert.deepEqual(log.slice(0, 2), [
    ["playerAway", room.me],
    ["playerBack", room.me],
  ]);
});

test("the link is up for its whole time after a cut, however late it is dialled", (t) => {
  const now = t.mock.method(performance, "now").mock;
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const reached = [];
  const network = { dial: () => void reached.push(performance.now()) };
  const { dial } = withBadLink(network, { cutEveryMs: 1000, cutMs: 5000 });
  for (const time of [0, 1000, 5999, 7500, 8499, 8500]) {
    now.mockImplementation(() => time);
    dial("", {});
  }
  assert.deepEqual(reached, [0, 7500, 8499]);
});

test("it warns once, and leaves no timer that keeps a program alive", async (t) => {
  const { relay } = await world(t);
  const script = `
    import { connect } from "${new URL("../src/index.js", import.meta.url)}";
    const options = { game: "test", badLink: { delayMs: 5, cutEveryMs: 3_600_000 } };
    (await connect("${relay.url}", options)).close();
    await connect("${relay.url}", { ...options, game: 7 }).catch(() => {});`;
  const args = ["--input-type=module", "--eval", script];
  const { stderr } = await promisify(execFile)(process.execPath, args, { timeout: 60_000 });
  assert.match(stderr, /^roomlet: badLink is on\.[^\n]*\n$/);
});

test("a bad field is refused by name, on a relay's address and a hub's", async (t) => {
  const { relay } = await world(t);
  for (const [field, badLink] of [
    ["badLink", true],
    ["delay", { delay: 100 }],
    ["delayMs", { delayMs: "100" }],
    ["jitterMs", { jitterMs: -1 }],
    ["loss", { loss: 5 }],
    ["cutEveryMs", { cutEveryMs: NaN }],
    ["cutMs", { cutMs: Infinity }],
  ]) {
    for (const url of [relay.url, relay.httpUrl]) {
      const connecting = connect(url, { game: "test", badLink }).then((me) => me.close());
      await assert.rejects(connecting, refusal("bad_field"));
      await assert.rejects(connecting, { field, message: new RegExp(`"${field}"`) });
    }
  }
});
