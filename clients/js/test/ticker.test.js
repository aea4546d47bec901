// When ticks run, on a time of the test's own.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Clock } from "../src/clock.js";
import { Ticker } from "../src/ticker.js";

/** Ticks are due at 10 ms past each 50 of the relay's time, which is 50,000 ahead of ours. */
function setUp(t, isDedicatedHost = false) {
  let localMs = 1000;
  const relayMs = () => localMs + 50_000;
  t.mock.timers.enable({ apis: ["setTimeout"] });
  t.mock.method(performance, "now", () => localMs);
  const clock = new Clock();
  const ticks = [];
  const schedule = { rate: 20, phaseUs: 10_000, isDedicatedHost };
  const ticker = new Ticker(clock, schedule, (number) =>
    ticks.push({ number, afterDueMs: relayMs() - (10 + 50 * number) }),
  );
  const stall = (ms) => ((localMs += ms), t.mock.timers.tick(ms));
  const pass = (ms) => Array.from({ length: ms }, () => stall(1));
  function pong(upMs, downMs) {
    const peer = clock.stamp();
    pass(upMs);
    const body = new Uint8Array(BigUint64Array.of(BigInt(relayMs() * 1000)).buffer);
    pass(downMs);
    clock.add({ peer, body });
  }
  return { ticker, ticks, pass, stall, pong };
}

const offsets = (ticks) => [...new Set(ticks.map(({ afterDueMs }) => afterDueMs))];

test("a player ticks early by its way up, whatever the way down and later backlogs", (t) => {
  const { ticker, ticks, pass, pong } = setUp(t);
  pong(70, 10);
  ticker.start();
  for (let n = 0; n < 3; n++) pong(400, 10);
  pass(200);
  assert.deepEqual(offsets(ticks), [-70]);
});

test("a dedicated host ticks when the players' messages have come down", (t) => {
  const { ticker, ticks, pass, pong } = setUp(t, true);
  pong(10, 30);
  ticker.start();
  pass(200);
  assert.deepEqual(offsets(ticks), [40]);
});

test("the ticks of a stall are skipped, and none comes after a stop", (t) => {
  const { ticker, ticks, pass, stall, pong } = setUp(t);
  pong(10, 10);
  ticker.start();
  pass(50);
  stall(500);
  pass(50);
  ticker.stop();
  pass(100);
  assert.deepEqual(
    ticks.map(({ number }) => number),
    [1021, 1031, 1032],
  );
});

test("no tick is repeated when a quicker pong moves the schedule back", (t) => {
  const { ticker, ticks, pass, pong } = setUp(t);
  pong(300, 10);
  ticker.start();
  pass(100);
  pong(5, 5);
  pass(500);
  assert.equal(ticks.at(-1).afterDueMs, -5);
  assert.ok(ticks.every(({ number }, at) => !at || number > ticks[at - 1].number));
});
