// The addon in a real web export, in Chromium, beside a player on the desktop.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { examples } from "../../clients/js/test/support/manual.js";
import { OPEN } from "../../clients/js/test/support/tickets.js";
import { PLAIN_HOST, setHidden, until } from "../web/support/browser.js";
import { startCluster, startHub } from "../web/support/hub.js";
import { addMate, timeEchoes, trade } from "./support/datagrams.js";
import { certify, forward, trust } from "./support/fronts.js";
import { ok, visit } from "./support/hub.js";
import { GAME, each, met, noneLeft, party } from "./support/party.js";
import { CERTIFICATE, OWN_TLS } from "./support/tls.js";
import { exportForWeb } from "./support/web.js";
import { floodWebTransport, spyOnWebTransport } from "./support/webtransport.js";

const RELOAD_RECIPE = examples("docs/reference/godot.md", "gdscript")
  .find((code) => code.includes("sessionStorage"))
  .replaceAll("\t", "  ");
const AVATARS = 'scene.get_node("Avatars").get_children().map(func(each): return int(each.name))';
const OPEN_AND_COUNT_FRAMES = `
  client.close()
  var frame := Engine.get_process_frames()
  var error := await client.open(address, {game = "test"})
  return {error = error, frames = Engine.get_process_frames() - frame}`;

let web;
before(async () => (web = await exportForWeb()));
after(() => web?.close());

/** Runs in the page. Godot copies `user://` to IndexedDB in the background, after a write. */
async function hasStoredLogin() {
  const result = (request) =>
    new Promise((done) => (request.onsuccess = () => done(request.result)));
  const database = await result(globalThis.indexedDB.open("/userfs"));
  const paths = await result(
    database.transaction("FILE_DATA").objectStore("FILE_DATA").getAllKeys(),
  );
  database.close();
  return paths.some((path) => path.endsWith(".token"));
}

/** A desktop player on TCP, and a tab that has not connected. */
async function desktopAndTab(t) {
  const table = await party(t, "tcp");
  const [desktop, tab] = await Promise.all([table.godot({ scene: GAME }), web.openTab(t)]);
  await each([desktop, tab], (godot) => godot.run("scene.spawns = true"));
  return { table, desktop, tab };
}

/** Seats the players in this order, by a bare address, which each takes in its own way. */
async function play({ relay }, players, settings = {}) {
  let code = "";
  for (const player of players) {
    const values = { address: `127.0.0.1:${relay.port}`, code, settings };
    code = await player.get("await enter(address, {}, code, settings)", values);
    player.id = await player.run("play(); return multiplayer.get_unique_id()");
  }
  await met(players);
}

// The other tests run, one at a time, while the first one waits.
describe("a web export", { concurrency: 2 }, () => {
  test("a tab that runs no frames for a minute keeps its seat, and misses nothing", async (t) => {
    const { table, desktop, tab } = await desktopAndTab(t);
    await play(table, [desktop, tab]);
    await tab.run('watch(client, "reconnecting closed")');
    await desktop.run("Engine.max_fps = 10");
    const frames = await tab.get("Engine.get_process_frames()");
    await setHidden(tab.page, true);
    const said = [];
    while (said.length < 60) {
      said.push(said.length);
      await desktop.run("scene.say.rpc(n); scene.score = n", { n: said.at(-1) });
      await sleep(1000);
    }
    await desktop.run('scene.spawn("1_late")');
    await setHidden(tab.page, false);
    assert.ok((await tab.get("Engine.get_process_frames()")) < frames + 60, "it ran meanwhile");
    await tab.until("[scene.texts(), scene.score]", [said, 59]);
    await tab.until('scene.has_node("Avatars/1_late")');
    await tab.run('scene.say.rpc("back")');
    await desktop.until("scene.texts()", ["arrived", "back"]);
    assert.deepEqual(await tab.get("seen"), []);
    await noneLeft([desktop, tab]);
  });

  test("a tab hosts RPCs, spawns and synchronizers, and is replaced when hidden", async (t) => {
    const { table, desktop, tab } = await desktopAndTab(t);
    const both = [tab, desktop];
    await play(table, both, { host_migration: true, host_grace_ms: 8000 });
    await each(both, (godot) => godot.until(AVATARS, [1, desktop.id]));
    await desktop.run(`scene.get_node("Avatars/${desktop.id}").pose = "sitting"`);
    await tab.until(`scene.get_node("Avatars/${desktop.id}").pose`, "sitting");
    await tab.run('scene.weather = "rain"; scene.score = 7');
    await desktop.until("[scene.weather, scene.score]", ["rain", 7]);
    for (const [from, to] of [both, both.toReversed()]) {
      const digest = await from.run(`
        var load := Crypto.new().generate_random_bytes(256 << 10)
        scene.weigh.rpc(load)
        return scene.digest(load)`);
      await to.until("scene.heard.slice(-1)", [[from.id, digest]]);
    }

    await each(both, (godot) => godot.run("scene.spawns = false"));
    await setHidden(tab.page, true);
    await desktop.until("multiplayer.is_server()");
    await setHidden(tab.page, false);
    await tab.until("[multiplayer.is_server(), multiplayer.get_peers()]", [false, [1]]);
    await tab.run('scene.say.rpc("back")');
    await desktop.until("scene.texts().back()", "back");
  });

  test("on a hub, a reload keeps the account, its saves and the seat", async (t) => {
    const hub = await startHub();
    t.after(hub.stop);
    const [desktop, tab] = await Promise.all([
      visit(t, hub).godot({ scene: GAME }),
      web.openTab(t),
    ]);
    const values = { address: hub.url };
    await ok(desktop, 'client.open(address, {game = "tag"})', values);
    await desktop.run("await client.create(); scene.spawns = true; play()");
    const enter = `${RELOAD_RECIPE}return [error, room.me, hub.account.id]`;
    const [error, id, account] = await tab.run(enter, values);
    assert.equal(error, null);
    await tab.until(AVATARS, [1, id]);
    await ok(tab, 'hub.save("progress", {level = 3})');

    await until("the login is stored", () => tab.page.evaluate(hasStoredLogin));
    await tab.page.reload();
    assert.deepEqual(await tab.run(enter, values), [null, id, account]);
    assert.deepEqual(await tab.get('(await hub.load("progress")).value'), { level: 3 });
    await tab.until(AVATARS, [1, id]);
    await tab.run('scene.say.rpc("back")');
    await desktop.until("scene.heard.back()", [id, "back"]);
  });

  test("on the relay's own https page", async (t) => {
    const table = await party(t, "wss", [...OWN_TLS, "--pages", web.publish()]);
    const { port } = table.relay;
    const [desktop, tab] = await Promise.all([
      table.godot({ scene: GAME }),
      web.visit(t, `https://127.0.0.1:${port}/`),
    ]);
    await trust(desktop, CERTIFICATE);
    await tab.page.evaluate(spyOnWebTransport);
    const spy = (code) => tab.page.evaluate(`(({ sessions, up, down }) => (${code}))(spy)`);
    const proxy = await table.proxy();
    await table.play(desktop);
    await table.play(tab, { via: proxy });
    await met([desktop, tab]);
    const link = await addMate(table, tab);
    let round = 0;
    const seeDatagrams = async () => {
      await tab.until("client.uses_udp()");
      await spy("spy.up = spy.down = 0");
      await until("events go in datagrams", async () => {
        await trade(link, [`round ${++round}`.padEnd(988, "\u007f")]);
        return spy("up && down");
      });
    };
    const reopen = async (host, options) => {
      await tab.run("client.close()");
      await until("its sessions have ended", () => spy("sessions.every((one) => one.hasEnded)"));
      await spy("sessions.length = 0");
      await table.enter(tab, { via: { host, port }, ...options });
    };

    await t.test("a tab plays by WebTransport with a desktop on encrypted UDP", async () => {
      await desktop.until("client.uses_udp()");
      await seeDatagrams();
      await desktop.run('scene.weather = "rain"');
      await tab.until("scene.weather", "rain");
    });

    await t.test(
      "a session that dies is replaced after a wait, and the stream serves",
      async () => {
        const diedAt = await spy("sessions.splice(0).at(-1).close(), performance.now()");
        await link.write("meanwhile");
        await link.mateHas("meanwhile");
        await until("it dials again", () => spy("sessions.length"));
        assert.ok((await spy("sessions[0].at")) - diedAt > 4000);
        await seeDatagrams();
      },
    );

    await t.test("a resume opens a new session, here with Safari's API", async () => {
      await spy("spy.likeSafari = true");
      proxy.cut();
      await until("it dials again", () => spy("sessions.length > 1 && sessions[0].hasEnded"));
      await seeDatagrams();
    });

    await t.test("localhost is dialled as 127.0.0.1, and then as ::1", async () => {
      await tab.run("multiplayer.multiplayer_peer = null");
      await reopen("localhost");
      await tab.until("client.uses_udp()");
      await spy('spy.refused = "127.0.0.1"');
      await reopen("localhost");
      await until("it dials again", () => spy("sessions.length > 1"));
      assert.deepEqual(await spy("sessions.slice(0, 2).map((one) => one.host)"), [
        "127.0.0.1",
        "[::1]",
      ]);
    });

    await t.test("a bad link delays the WebSocket and WebTransport, which stats name", async () => {
      tab.expectError(/bad_link/);
      await spy("delete spy.refused");
      await reopen("127.0.0.1", { bad_link: { delay_ms: 200 } });
      assert.ok((await tab.get("client.rtt")) >= 400);
      await tab.until("client.stats().path", "webtransport");
      assert.ok(Math.min(...(await timeEchoes(tab))) >= 400);
    });

    await t.test("while no frames run, only the latest datagrams are kept", async () => {
      await tab.run("client.close()");
      await tab.page.evaluate(floodWebTransport, 1000);
      const kept = await tab.run(`
        var session = preload("res://addons/roomlet/internal/browser_session.gd").new("", [0])
        await frames(2)
        for _datagram in 1000:
          session.send([0])
        return session.receive().map(func(datagram): return datagram.decode_u16(0))`);
      assert.deepEqual([kept.length, kept.at(-1), await spy("spy.stuck")], [256, 999, 256]);
    });

    await t.test("with udp off, or no WebTransport, the stream serves silently", async () => {
      await reopen("127.0.0.1", { udp: false });
      assert.equal(await spy("sessions.length"), 0);
      await spy("delete window.WebTransport");
      await reopen("127.0.0.1");
      assert.equal(await tab.get("client._session._link.path == null"), true);
      assert.equal(await tab.get("client.stats().path"), "websocket");
      await link.write("by the stream");
      await until("it arrives", () => link.mate.players.get(tab.id)?.state.has(1));
    });
  });

  test("on an https page", async (t) => {
    const table = await party(t, "ws", OPEN);
    const hub = await startCluster(1);
    t.after(hub.stop);
    const certificate = await certify(await table.godot(), PLAIN_HOST);
    const tab = await web.openTab(t, { host: PLAIN_HOST, certificate });
    const open = (address) => tab.run(OPEN_AND_COUNT_FRAMES, { address });
    const behindTls = async (server) =>
      `${PLAIN_HOST}:${(await forward(t, server, { certificate })).port}`;

    await t.test("a plain address fails at once, with the cure", async () => {
      for (const [address, cure] of [
        [`${PLAIN_HOST}:${table.relay.port}`, /https page.*wss:\/\//],
        [`ws://${PLAIN_HOST}:${table.relay.port}`, /https page.*wss:\/\//],
        [`http://${PLAIN_HOST}:${hub.port}`, /https page.*https:\/\//],
      ]) {
        const { error, frames } = await open(address);
        assert.deepEqual([error.code, frames], ["bad_address", 0]);
        assert.match(error.message, cure);
      }
    });

    await t.test("a hub works once its relay has TLS too", async () => {
      const [relay] = hub.relays;
      const publish = (publicAddress) =>
        hub.admin("PUT", `/relays/${relay.name}`, {
          address: `127.0.0.1:${relay.port}`,
          publicAddress,
        });
      await publish(`ws://${PLAIN_HOST}:${relay.port}`);
      assert.equal((await open(`https://${await behindTls(hub)}`)).error, null);
      assert.match((await tab.get("await client.create()")).message, /https page.*wss:\/\//);
      await publish(`wss://${await behindTls(relay)}`);
      await ok(tab, "client.create()");
    });

    await t.test("loopback needs no TLS, in IPv4 or IPv6", async () => {
      const byIpv6 = async (server) => `[::1]:${(await forward(t, server, { host: "::1" })).port}`;
      for (const address of [
        table.address(),
        `ws://${await byIpv6(table.relay)}`,
        `http://${await byIpv6(hub)}`,
      ]) {
        assert.equal((await open(address)).error, null, address);
      }
    });

    await t.test("a kick's reason arrives with the close", async () => {
      assert.equal((await open(`wss://${await behindTls(table.relay)}`)).error, null);
      await tab.run(
        "client.closed.connect(func(error): vars.why = error.message, CONNECT_ONE_SHOT)",
      );
      const operator = await table.operator();
      await tab.run("await client.create()");
      const { number } = (await operator.players()).find((player) => player.room);
      await operator.kick(number, { reason: "Be kind." });
      await tab.until('vars.get("why")', "Be kind.");
    });
  });
});
