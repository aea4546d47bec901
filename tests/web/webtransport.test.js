// The JavaScript client's datagrams, in real browsers.
/* global me, room, sessions, urls */
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { after, before, describe, test } from "node:test";
import tls from "node:tls";
import { gameOn } from "../../clients/js/test/support/hub.js";
import { record, text, world } from "../../clients/js/test/support/world.js";
import { startUdpProxy } from "../godot/support/udp-proxy.js";
import { PLAIN_HOST, launchBrowser, setHidden, until } from "./support/browser.js";
import { selfSigned } from "./support/certificates.js";
import { ENGINES } from "./support/engines.js";
import { serveScripts } from "./support/files.js";
import { startHub } from "./support/hub.js";
import { openPlayerPage } from "./support/player-page.js";
import { BINARY } from "./support/relay.js";
import { startServer } from "./support/server.js";

/** QUIC is encrypted, so a proxy knows the packet of such a value only by its size. */
const padded = (value) => value.padEnd(988);
const isPadded = (packet) => packet.length > 1000;
const tooLarge = (value) => value.padEnd(989);

let site;
before(async () => (site = await serveScripts()));
after(() => site.stop());

/** Runs in the page. Without the relay's own port, datagrams go to that of the proxy. */
function hidePort() {
  const { parse } = JSON;
  JSON.parse = (json) => parse(json, (key, value) => (key === "port" ? undefined : value));
}

/** A TCP proxy and a UDP proxy, on one port. */
async function startProxies(t, table) {
  for (;;) {
    const proxy = await table.proxy();
    try {
      return { proxy, udp: await startUdpProxy(t, proxy) };
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

/** A page whose packets the test controls, as host of a room with a player in Node. */
async function setUp(t, browser, { options, prepare, url = site.url } = {}) {
  const table = await world(t);
  const { proxy, udp } = await startProxies(t, table);
  const page = await openPlayerPage(t, browser, url);
  await page.run(hidePort);
  if (prepare) await page.run(prepare);
  const { id, code } = await page.enter(proxy.url, options);
  const client = await table.player({ name: "mate" });
  const mate = await client.join(code);
  await page.hears("mate");
  const mateHas = (value) =>
    until(`the mate has ${value}`, () => text(mate.players.get(id).state.get(1))?.trim() === value);
  const write = { up: page.write, down: (value) => mate.setState(1, value) };
  const arrives = { up: mateHas, down: page.hears };

  /**
   * Writes `name` and a number until `handle` has had a packet with such a value. Returns the last.
   * A busy machine can put a write on the stream, so one try would not do.
   */
  async function intercept(way, name, handle, act = write[way]) {
    let [count, isSeen] = [0, false];
    await page.usesUdp();
    udp[way] = (packet, send) => (isPadded(packet) ? ((isSeen = true), handle(send)) : send());
    await until(`a datagram goes ${way}`, async () => {
      if (!isSeen) await act(padded(`${name} ${++count}`));
      return isSeen;
    });
    return `${name} ${count}`;
  }
  return { table, proxy, udp, page, id, client, mate, write, arrives, intercept };
}

const [deliver, lose] = [(send) => send(), () => {}];

/** Waits until a value has come down while the stream stood still, and one has gone up in a packet. */
async function seeDatagrams({ proxy, udp, page, mate, arrives, intercept }, name = "seen") {
  await arrives.up(await intercept("up", name, deliver));
  await intercept("down", name, deliver);
  udp.clear();
  await page.run(() => me.list());
  proxy.hold();
  await until("an event passes the stream", async () => {
    mate.send(`${name} event`, { reliable: false });
    if ((await page.heard()).includes(`${name} event`)) return true;
    // One that took the stream holds up the rest.
    proxy.release();
    await page.run(() => me.list());
    proxy.hold();
  });
  proxy.release();
}

for (const engine of ["Chromium", "Firefox"]) {
  describe(engine, () => {
    let browser;
    before(async () => (browser = await ENGINES[engine]()));
    after(() => browser?.close());

    test("a tick's messages share a datagram, and are marked only there", async (t) => {
      const table = await world(t);
      const [mate] = await table.seat([{}], { tickRate: 50 });
      const page = await openPlayerPage(t, browser, site.url);
      const { id } = await page.enter(table.relay.url, {}, mate.code);
      await page.run(async () => {
        const { Transport } = await import("/clients/js/src/webtransport.js");
        const { Reader, STATE } = await import("/clients/js/src/wire.js");
        const spy = (prototype, start, seen) => {
          const { send } = prototype;
          prototype.send = function (bytes) {
            const frames = [...new Reader().read(bytes.subarray(start))];
            const modes = frames.filter(({ kind }) => kind === STATE).map(({ mode }) => mode);
            if (modes.length) seen(modes.join());
            return send.call(this, bytes);
          };
        };
        // A busy machine can put a tick on the stream, so ticks go on until one has not been.
        const stop = room.on("tick", () => [1, 2].forEach((key) => room.setState(key, "tick")));
        spy(Transport.prototype, 20, (modes) => (stop(), (window.inDatagram = modes)));
        spy(WebSocket.prototype, 0, (modes) => window.inDatagram && (window.repeated = modes));
      });
      await page.wait(() => window.repeated);
      assert.deepEqual(await page.run(() => [window.inDatagram, window.repeated]), [
        "128,128",
        "0",
      ]);
      await until("the mate has both keys", () => mate.players.get(id)?.state.size === 2);
    });

    test("the last value of State arrives each way though its datagram is lost", async (t) => {
      const link = await setUp(t, browser);
      await seeDatagrams(link);
      for (const way of ["up", "down"]) {
        await link.arrives[way](await link.intercept(way, "last", lose));
      }
    });

    test("a resume takes a fresh path, and repeats what was lost on the old one", async (t) => {
      const link = await setUp(t, browser);
      const value = await link.intercept("up", "before the cut", lose);
      link.proxy.cut();
      link.udp.clear();
      await link.page.wait(() => sessions.length > 1);
      await link.arrives.up(value);
      await seeDatagrams(link);
      await link.page.run(() => (me.close(), Promise.allSettled(sessions.map((s) => s.closed))));
    });

    test("a session that cannot open goes unnoticed, even if it is closed meanwhile", async (t) => {
      const table = await world(t);
      const { proxy, udp } = await startProxies(t, table);
      let packets = 0;
      udp.up = () => packets++;
      const page = await openPlayerPage(t, browser, site.url);
      await page.run(hidePort);
      await page.enter(proxy.url);
      await until("the page has dialled", () => packets);
      await page.run(() => room.send("echo", { to: "all", reliable: false }));
      await page.hears("echo");
      assert.equal(await page.run(() => me.usesUdp), false);
      await page.run(() => me.close());
    });
  });
}

describe("the path", { concurrency: 3 }, () => {
  let chromium, browser;
  before(async () => {
    chromium = await launchBrowser();
    browser = await chromium.newContext({ ignoreHTTPSErrors: true });
  });
  after(() => chromium?.close());

  test("a late datagram never overwrites a newer value", async (t) => {
    const link = await setUp(t, browser);
    const [late, byMate] = [[], record(link.mate, "stateChanged")];
    for (const way of ["up", "down"]) await link.intercept(way, "old", (send) => late.push(send));
    // All else is kept back too, so that no newer datagram gives the late ones away.
    link.udp.up = link.udp.down = (_packet, send) => late.push(send);
    for (const way of ["up", "down"]) {
      await link.write[way](tooLarge("new"));
      await link.arrives[way]("new");
    }
    link.udp.clear();
    late.forEach(deliver);
    await seeDatagrams(link);
    for (const values of [byMate.map(([, , value]) => value.trim()), await link.page.heard()]) {
      assert.doesNotMatch(values.join(), /new.*old/);
    }
  });

  test("a late unreliable event never follows one that took the stream", async (t) => {
    const link = await setUp(t, browser);
    const send = (value) => link.mate.send(value, { reliable: false });
    const late = [];
    await link.intercept("down", "old", (send) => late.push(send), send);
    link.udp.down = (_packet, send) => late.push(send);
    send(tooLarge("new"));
    await link.page.hears("new");
    link.udp.clear();
    late.forEach(deliver);
    await seeDatagrams(link);
    assert.doesNotMatch((await link.page.heard()).join(), /new.*old/);
  });

  test("of two unreliable events that change places, the older is dropped", async (t) => {
    const { udp, page, mate, intercept } = await setUp(t, browser);
    const send = (value) => mate.send(value, { reliable: false });
    const late = [];
    await intercept("down", "old", (send) => late.push(send), send);
    await until(
      "a newer one arrives",
      async () => (send("new"), (await page.heard()).includes("new")),
    );
    udp.clear();
    late.forEach(deliver);
    await until(
      "the last arrives",
      async () => (send("end"), (await page.heard()).includes("end")),
    );
    assert.doesNotMatch((await page.heard()).join(), /new.*old/);
  });

  test("State passes a stream that has stalled, and the stream's older value is ignored", async (t) => {
    const { proxy, page, client, mate, intercept } = await setUp(t, browser);
    await intercept("down", "first", deliver);
    proxy.hold();
    mate.setState(1, tooLarge("old"));
    mate.send("after");
    // By its answer the relay has written both.
    await client.list();
    await until("a newer value arrives", async () => {
      mate.setState(1, "new");
      return (await page.heard()).includes("new");
    });
    proxy.release();
    await page.hears("after");
    assert.ok(!(await page.heard()).includes("old"));
  });

  test("a datagram that passes a join waits for it", async (t) => {
    const { table, proxy, page, mate, intercept } = await setUp(t, browser);
    await page.usesUdp();
    proxy.hold();
    const third = await (await table.player({ name: "third" })).join(mate.code);
    const send = (value) => third.send(value, { reliable: false });
    const last = await intercept("down", "early", deliver, send);
    await page.run(() => new Promise(requestAnimationFrame));
    proxy.release();
    await page.hears(last);
    assert.deepEqual((await page.heard()).slice(0, 3), ["mate", "third", "early 1"]);
  });

  test("blocked UDP falls back to the stream, and is taken again when it clears", async (t) => {
    const link = await setUp(t, browser);
    await link.page.usesUdp();
    link.udp.up = link.udp.down = () => {};
    await link.page.usesUdp(false);
    const events = record(link.mate, "eventReceived");
    await link.page.run(() => room.send("boom", { reliable: false }));
    await until("the event arrives", () => events.length);
    link.udp.clear();
    await seeDatagrams(link);
  });

  test("a session that dies is dialled again, on the same connection", async (t) => {
    const link = await setUp(t, browser);
    await link.page.usesUdp();
    await link.page.run(() => sessions[0].close());
    await link.page.wait(() => sessions.length > 1);
    await seeDatagrams(link);
    assert.equal(link.proxy.connections, 1);
  });

  const ENDINGS = {
    leaving: () => room.leave(),
    closing: () => me.close(),
  };
  for (const [ending, end] of Object.entries(ENDINGS)) {
    test(`State in a lost datagram is not lost by ${ending}`, async (t) => {
      const { page, mate, intercept } = await setUp(t, browser);
      await intercept("up", "lost", lose);
      await page.run(`room.setRoomState(2, "${padded("score")}"); Promise.resolve().then(${end})`);
      await until("the mate is host", () => mate.isHost);
      assert.equal(text(mate.state.get(2)), padded("score"));
    });
  }

  test("a host that hides its tab repeats its State before it is replaced", async (t) => {
    const { page, mate, intercept } = await setUp(t, browser);
    // As in a hidden tab, the timer that would repeat it comes too late.
    await page.run(() => {
      const { setInterval } = window;
      window.setInterval = (action, ms) => setInterval(action, ms < 100 ? 60_000 : ms);
    });
    const write = (value) => page.run((value) => room.setRoomState(2, value), value);
    const last = await intercept("up", "score", lose, write);
    await setHidden(page.page, true);
    await until("the mate has it", () => text(mate.state.get(2)) === padded(last));
  });

  test("State is not repeated once its room has been left", async (t) => {
    const { page, mate, id, intercept } = await setUp(t, browser);
    await page.run((id) => room.handOver(id), mate.me);
    await page.run(() => {
      const timer = setInterval(() => room.setState(1, "old".padEnd(988)), 10);
      window.sizes = [];
      room.on("left", () => {
        clearInterval(timer);
        const { send } = WebSocket.prototype;
        WebSocket.prototype.send = function (frame) {
          window.sizes.push(frame.length);
          send.call(this, frame);
        };
      });
    });
    await intercept("up", "", lose, () => {});
    await until("the mate is host", () => mate.isHost);
    await mate.kick(id);
    await page.wait(() => !room.active);
    await page.run(() => me.list());
    assert.ok(!(await page.run(() => window.sizes)).includes(1000));
  });

  /** Runs in the page. Gives datagrams the shape that Safari has, and counts and can stall writes. */
  function likeSafari() {
    const { prototype } = WebTransportDatagramDuplexStream;
    const writable = Object.getOwnPropertyDescriptor(prototype, "writable").get;
    delete prototype.writable;
    window.sizes = [];
    prototype.createWritable = function () {
      const writer = writable.call(this).getWriter();
      const write = async (datagram) => {
        window.sizes.push(datagram.length);
        await window.stall;
        await writer.write(datagram);
      };
      return new WritableStream({ write });
    };
  }

  test("with createWritable, a step's frames share datagrams", async (t) => {
    const link = await setUp(t, browser, { prepare: likeSafari });
    await seeDatagrams(link);
    const sizes = await link.page.wait(async () => {
      await me.list();
      window.sizes = [];
      for (let write = 0; write < 60; write++) room.setState(write % 30, new Uint8Array(38));
      await new Promise(requestAnimationFrame);
      const sizes = window.sizes.filter((size) => size > 20);
      return sizes.length > 1 && sizes;
    });
    assert.deepEqual(sizes, [1020, 520]);
  });

  test("while the browser is behind with its datagrams, no more are queued", async (t) => {
    const { page, arrives } = await setUp(t, browser, { prepare: likeSafari });
    await page.wait(() => {
      if (!me.usesUdp) return false;
      window.stall = new Promise((resolve) => (window.release = resolve));
      room.setState(1, "stuck");
      // A datagram is stale after 100 ms.
      return new Promise((resolve) => setTimeout(resolve, 150, true));
    });
    await page.write(padded("fresh"));
    await arrives.up("fresh");
    await page.run(() => window.release());
    await page.usesUdp();
    assert.ok(!(await page.run(() => window.sizes)).includes(1020));
  });

  const WITHOUT = {
    "with udp: false": { options: { udp: false } },
    "outside a secure context": { host: PLAIN_HOST },
    "where a certificate's hash is not supported": {
      prepare() {
        window.WebTransport = function () {
          throw new DOMException("No support for serverCertificateHashes", "NotSupportedError");
        };
      },
    },
  };
  for (const [where, { host = "127.0.0.1", ...how }] of Object.entries(WITHOUT)) {
    test(`${where}, all takes the stream`, async (t) => {
      const url = site.url.replace("127.0.0.1", host);
      const { page, write, arrives } = await setUp(t, browser, { ...how, url });
      for (const way of ["up", "down"]) {
        await write[way]("here");
        await arrives[way]("here");
      }
      assert.deepEqual(await page.run(() => [me.usesUdp, urls]), [false, []]);
    });
  }

  test("datagrams go around a TLS proxy, to the relay's own port", async (t) => {
    const { relay } = await world(t);
    const proxy = tls.createServer(selfSigned("localhost"), (client) => {
      const back = net.connect(relay.port, "127.0.0.1").on("error", () => {});
      client.on("error", () => {});
      client.pipe(back).pipe(client);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    t.after(() => void proxy.close());
    const page = await openPlayerPage(t, browser, site.url);
    await page.enter(`wss://127.0.0.1:${proxy.address().port}`);
    await page.usesUdp();
    assert.equal(await page.run(() => urls[0]), `https://127.0.0.1:${relay.port}/`);
  });

  for (const address of ["127.0.0.1", "[::1]"]) {
    test(`localhost finds a relay that listens only on ${address}`, async (t) => {
      const flags = ["--listen", `${address}:0`];
      const relay = await startServer(BINARY, flags, /native players on \S+:(\d+)\D/);
      t.after(() => relay.stop());
      const page = await openPlayerPage(t, browser, site.url);
      await page.enter(`localhost:${relay.port}`);
      await page.usesUdp();
    });
  }

  test("a hub's player has the path while in a room", async (t) => {
    const hub = await startHub();
    t.after(hub.stop);
    const page = await openPlayerPage(t, browser, site.url);
    await page.enter(hub.url, { game: gameOn(t, hub).game });
    await page.usesUdp();
    await page.run(() => room.leave());
    await page.usesUdp(false);
  });
});
