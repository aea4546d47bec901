// The datagrams that a desktop gets beside wss://. udp.test.js has the rules that all paths share.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { record } from "../../clients/js/test/support/world.js";
import { until } from "../web/support/browser.js";
import { startHub } from "../web/support/hub.js";
import { addMate, seeDatagrams, trade } from "./support/datagrams.js";
import { forward, trust } from "./support/fronts.js";
import { ok, visit } from "./support/hub.js";
import { party } from "./support/party.js";
import { CERTIFICATE, OWN_TLS } from "./support/tls.js";
import { hasFrames, startUdpProxy, tap } from "./support/udp-proxy.js";

// The welcome names the relay's own port, so the test takes that port at another address.
const HOST = "127.0.0.2";
const FRAME_HEADER_BYTES = 12;

/** A Godot on wss:// whose datagrams the test controls. TLS ends in the relay, or `inFront` of it. */
async function setUp(t, { inFront = false, ...options } = {}) {
  const table = await party(t, "wss", inFront ? [] : OWN_TLS);
  const { port } = table.relay;
  const proxy = await table.proxy();
  const front = await forward(t, proxy, { host: HOST, certificate: inFront && CERTIFICATE });
  const udp = await startUdpProxy(t, { host: HOST, port, target: port });
  const godot = await table.godot();
  await trust(godot, CERTIFICATE);
  await table.enter(godot, { via: { host: HOST, port: front.port }, ...options });
  return { ...(await addMate(table, godot)), proxy, udp };
}

describe("beside wss://", { concurrency: 2 }, () => {
  for (const inFront of [false, true]) {
    test(`datagrams flow and show no plaintext (TLS in ${inFront ? "front" : "the relay"})`, async (t) => {
      const link = await setUp(t, { inFront });
      await seeDatagrams(link);
      const carried = tap(link.udp);
      // These need each length of padding.
      const bodies = Array.from({ length: 16 }, (_, more) => "a secret" + "!".repeat(more));
      await trade(link, bodies);
      for (const datagrams of Object.values(carried)) {
        assert.ok(datagrams.length > 0);
        assert.ok(!Buffer.concat(datagrams).includes("secret"));
        const ivs = datagrams.map((datagram) => datagram.toString("hex", 20, 36));
        assert.equal(new Set(ivs).size, ivs.length);
      }
    });
  }

  test("a frame of 1,000 bytes takes a datagram, and a larger one the stream", async (t) => {
    const link = await setUp(t);
    await seeDatagrams(link);
    const carried = tap(link.udp);
    const body = (frameBytes) => "x".repeat(frameBytes - FRAME_HEADER_BYTES);
    await trade(link, [body(1001), body(1010), body(1000)]);
    const sizes = Object.values(carried).map((all) => Math.max(...all.map(({ length }) => length)));
    // Its header, IV, padded frame and MAC.
    const whole = 20 + 16 + 1008 + 12;
    assert.deepEqual(sizes, [whole, whole]);
  });

  test("a datagram that was tampered with or cut short is dropped", async (t) => {
    const link = await setUp(t);
    await seeDatagrams(link);
    const heard = record(link.mate, "eventReceived");
    await link.godot.run('watch(room, "event_received")');
    const spoiled = new Set();
    for (const way of ["up", "down"]) {
      link.udp[way] = (datagram, send) => {
        if (datagram.length < 100 || datagram.length > 200) return send();
        // In CBC, this bit of the IV turns "spoiled" into "rpoiled", and the rest decrypts well.
        datagram[20 + FRAME_HEADER_BYTES] ^= 1;
        send();
        for (const length of [0, 19, 32, 48]) link.udp.inject(datagram.subarray(0, length));
        spoiled.add(way);
      };
    }
    const body = "spoiled".padEnd(100);
    // With no State left to repeat, nothing else can make a datagram be ignored.
    await link.godot.run("room.delete_state(1)");
    link.mate.deleteState(1);
    await trade(link, ["before"]);
    await until("a datagram is spoiled each way", async () => {
      link.mate.send(body, { reliable: false });
      await link.godot.run("room.send(bytes(body), {reliable = false})", { body });
      return spoiled.size === 2;
    });
    await trade(link, ["after"]);
    assert.doesNotMatch([...heard, ...(await link.godot.get("seen"))].join(), /rpoiled/);
  });

  test("blocked UDP falls back to the stream, and is taken again once it is clear", async (t) => {
    const link = await setUp(t);
    await seeDatagrams(link);
    // The Godot's own datagrams come back, and must not pass for the relay's.
    link.udp.up = link.udp.inject;
    link.udp.down = () => {};
    for (let count = 0; count < 20; count++) await link.write("echo");
    await link.godot.until("client.uses_udp()", false);
    link.mate.setState(1, "blocked");
    await link.write("blocked");
    await Promise.all([link.mateHas("blocked"), link.godotHas("blocked")]);
    await seeDatagrams(link);
  });

  test("a resume keeps the State of a lost datagram, and opens a new path", async (t) => {
    const link = await setUp(t);
    await seeDatagrams(link);
    await link.godot.run('watch(client, "reconnected")');
    link.udp.up = (datagram, send) => hasFrames(datagram) || send();
    await link.write("before the cut");
    link.proxy.cut();
    await link.godot.until("seen.size()", 1);
    await link.mateHas("before the cut");
    await seeDatagrams(link);
    await trade(link, ["after the cut"]);
  });

  test("the hello never asks for plain UDP, nor for any path with udp off", async (t) => {
    const table = await party(t, "wss", OWN_TLS);
    const godot = await table.godot();
    await trust(godot, CERTIFICATE);
    const asked = `
      client.close()
      await enter(address, {udp = udp})
      return client._session._hello.keys().filter(func(field): return "udp" in field.to_lower())`;
    for (const [scheme, udp, fields] of [
      ["wss", true, ["encryptedUdp"]],
      ["wss", false, []],
      ["ws", true, []],
    ]) {
      const address = `${scheme}://127.0.0.1:${table.relay.port}`;
      assert.deepEqual(await godot.run(asked, { address, udp }), fields);
    }
  });

  test("an IP address must be among the certificate's names", async (t) => {
    const table = await party(t, "wss", OWN_TLS);
    const godot = await table.godot();
    await trust(godot, CERTIFICATE);
    const open = async (host, name = host) => {
      const address = `wss://${name}:${(await forward(t, table.relay, { host })).port}`;
      const call = 'await client.open(address, {game = "test", tls = vars.tls})';
      return godot.run(`client.close()\nreturn ${call}`, { address });
    };
    assert.equal(await open("::1", "[::1]"), null);
    godot.expectError(/TLS handshake error/);
    godot.allowError(/mbedtls/);
    assert.match((await open("127.0.0.3")).message, /TLS failed/);
  });

  test("a hub with TLS sends its players to its relay by wss://, with datagrams", async (t) => {
    const hub = await startHub(OWN_TLS);
    t.after(hub.stop);
    const godot = await visit(t, hub).godot();
    await trust(godot, CERTIFICATE);
    const place = `127.0.0.1:${hub.relays[0].port}`;
    await ok(godot, 'client.open(url, {game = "tag", tls = vars.tls})', {
      url: `https://${place}`,
    });
    await ok(godot, "client.create()");
    assert.equal(await godot.get('client.token.get_slice("|", 2)'), `wss://${place}/`);
    await godot.until("client.uses_udp()");
  });
});
