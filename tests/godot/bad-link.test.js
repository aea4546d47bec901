// The option `bad_link`. export-web.test.js has it in a browser.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { record, until } from "../../clients/js/test/support/world.js";
import { until as eventually } from "../web/support/browser.js";
import { startHub } from "../web/support/hub.js";
import { timeEchoes } from "./support/datagrams.js";
import { trust } from "./support/fronts.js";
import { ok, outcome, visit } from "./support/hub.js";
import { party } from "./support/party.js";
import { CERTIFICATE, OWN_TLS } from "./support/tls.js";
import { startUdpProxy, tap } from "./support/udp-proxy.js";

const WARNING = /bad_link is making the link worse/;
// Sends itself numbers until it has resumed, and waits for the last of them.
const ECHO_THROUGH_A_CUT = `
  var heard := []
  room.event_received.connect(func(body, _from, _channel): heard.append(bytes_to_var(body)))
  watch(client, "reconnected")
  var count := 0
  while seen.is_empty():
    room.send(var_to_bytes(count), {to = "all"})
    count += 1
    await frames()
  await until(func(): return count - 1 in heard)
  return {count = count, heard = heard}`;

async function setUp(t, transport) {
  const table = await party(t, transport, transport === "wss" ? OWN_TLS : []);
  const godot = await table.godot();
  godot.expectError(WARNING);
  await trust(godot, CERTIFICATE);
  const enter = async (bad_link, options) => {
    await godot.run("client.close()");
    table.code = "";
    await table.enter(godot, { bad_link, ...options });
  };
  return { table, godot, enter };
}

describe("a bad link", { concurrency: 3 }, () => {
  for (const transport of ["tcp", "wss"]) {
    test(`delays the stream and datagrams each way (${transport})`, async (t) => {
      const { godot, enter } = await setUp(t, transport);
      await enter({ delay_ms: 100 });
      await godot.until("client.stats().path", "udp");
      assert.ok((await godot.get("client.rtt")) >= 200);
      assert.ok(Math.min(...(await timeEchoes(godot))) >= 200);
    });
  }

  test("keeps a stream whole and in order, through jitter, loss and cuts", async (t) => {
    const { table, godot } = await setUp(t, "ws");
    const bad_link = { jitter_ms: 50, loss: 0.1, cut_every_ms: 1500, cut_ms: 500 };
    const values = { url: table.address(), options: { game: "test", bad_link } };
    // On a busy machine, the first cut can come before the welcome.
    await eventually("it connects", () => godot.get("not await client.open(url, options)", values));
    await ok(godot, "client.create()");
    const { count, heard } = await godot.run(ECHO_THROUGH_A_CUT);
    assert.deepEqual(heard, [...Array(count).keys()]);
  });

  test("lets no dial through while it is cut", async (t) => {
    const { table, godot } = await setUp(t, "tcp");
    const bad_link = { cut_every_ms: 1500, cut_ms: 600_000 };
    const values = { url: table.address(), options: { game: "test", hold_ms: 2000, bad_link } };
    await godot.run("client.closed.connect(func(error): vars.why = error.message)");
    await eventually("it connects", () => godot.get("not await client.open(url, options)", values));
    await godot.until('"why" in vars');
    assert.match(await godot.get("vars.why"), /did not come back in time: .*bad_link has cut it/);
  });

  test("reorders and loses datagrams, but only holds up a stream's lost pieces", async (t) => {
    const { table, godot, enter } = await setUp(t, "tcp");
    const [jittery, lossy] = [await table.proxy(), await table.proxy()];
    const carried = tap(await startUdpProxy(t, jittery));
    await enter({ jitter_ms: 200 }, { via: jittery });
    await eventually("one datagram has passed another", async () => {
      await godot.run("for each in 20:\n  room.set_state(1, bytes(str(each)))\n  await frames()");
      const counters = carried.up.map((datagram) => datagram.readUint32LE(4));
      return counters.some((counter, at) => counter < counters[at - 1]);
    });

    const got = [];
    (await startUdpProxy(t, lossy)).up = (datagram) => got.push(datagram);
    await enter({ loss: 1 }, { via: lossy });
    assert.ok((await godot.get("client.rtt")) >= 400);
    assert.deepEqual(got, []);
    assert.equal(godot.output().split(WARNING).length - 1, 1);
  });

  test("delivers the last words of a game that quits", async (t) => {
    const { table, godot, enter } = await setUp(t, "tcp");
    // This is longer than the addon waits when the game quits.
    await enter({ delay_ms: 550 });
    const mate = await (await table.player()).join(table.code);
    const heard = record(mate, "eventReceived", "left");
    await godot.run('room.send(bytes("last"))');
    await godot.quit();
    await until(() => heard.length === 2);
    assert.equal(heard[0][1], "last");
  });

  test("applies to a hub's relay, and its fields are checked", async (t) => {
    const hub = await startHub();
    t.after(hub.stop);
    const godot = await visit(t, hub).godot();
    const open = (link) =>
      outcome(godot, `client.open(url, {game = "test", bad_link = ${link}})`, { url: hub.url });
    for (const [link, field] of [
      ["100", "bad_link"],
      ["{delay = 100}", "delay"],
      ['{delay_ms = "100"}', "delay_ms"],
      ["{jitter_ms = NAN}", "jitter_ms"],
      ["{loss = 5}", "loss"],
      ["{cut_ms = -1}", "cut_ms"],
    ]) {
      assert.equal(await open(link), `bad_field ${field}`);
    }
    assert.doesNotMatch(godot.output(), WARNING);

    godot.expectError(WARNING);
    const options = '{game = "test", bad_link = {delay_ms = 100}}';
    await ok(godot, `client.open(url, ${options})`, { url: hub.url });
    await ok(godot, "client.create()");
    assert.ok((await godot.get("client.rtt")) >= 200);
  });
});
