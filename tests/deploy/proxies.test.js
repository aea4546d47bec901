// The shipped configurations of Caddy and nginx, in front of a relay and of a hub.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import https from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { Hub } from "../../clients/js/src/index.js";
import { next, record, until, world } from "../../clients/js/test/support/world.js";
import { startHub } from "../web/support/hub.js";
import { shows } from "../web/support/tag-page.js";
import { request } from "./support/https.js";
import { logged } from "./support/pebble.js";
import {
  joinFrom,
  nodeClients,
  openChromium,
  seatGodot,
  startTrustingGodot,
  texts,
} from "./support/players.js";
import { startCaddy, startNginx } from "./support/proxies.js";
import { freePort, gamePages, run, scratch, shipped, shippedFlags } from "./support/tools.js";

const CADDY = { file: "Caddyfile", start: startCaddy, path: "/" };
const SETUPS = [
  CADDY,
  { file: "Caddyfile.subpath", start: startCaddy, path: "/play/" },
  { file: "nginx.conf", start: startNginx, path: "/" },
  { file: "nginx-subpath.conf", start: startNginx, path: "/play/" },
];
const AWKWARD = ["a/b", "a//b", "a/../b", "../../../x", "a\\b", "100%", "%2F", "?#&+ ", "é 名 🎲"];

/** A proxy, and the `ports` on which it expects its servers. Players are given `site` or `address`. */
async function startFront(t, { file, start, path }) {
  const ports = {};
  for (const name of ["http", "https", "relay", "hub"]) ports[name] = await freePort();
  const proxy = await start(t, file, ports);
  const origin = `https://127.0.0.1:${ports.https}`;
  const [site, address] = [origin + path, origin.replace("https", "wss") + path];
  return { proxy, ports, origin, site, address, node: nodeClients(t, proxy.rootFile) };
}

/** The shipped relay. Pages of itch.io and its own may connect. */
function startBehind(t, { ports, origin }) {
  const changes = { 6754: `127.0.0.1:${ports.relay}`, "/var/lib/roomlet": scratch() };
  const flags = shippedFlags("roomlet.env", changes);
  return world(t, [...flags, "--allow-origin", "https://*.itch.zone", "--allow-origin", origin]);
}

/** Has Node's WebSockets carry these headers. */
function withHeaders(t, headers) {
  const { get } = https;
  t.mock.method(https, "get", (url, options) =>
    get(url, { ...options, headers: { ...options.headers, ...headers } }),
  );
  return headers;
}

async function playsOnRelay(t, front, godot) {
  const { proxy, site, address, node } = front;
  const { relay } = await startBehind(t, front);
  withHeaders(t, { "X-Forwarded-For": "127.0.0.99" });
  const room = await (await node(address, "Node", { localAddress: "127.0.0.7" })).create();
  await logged(relay, /\b127\.0\.0\.7\b/);
  assert.doesNotMatch(relay.log(), /127\.0\.0\.99/);

  const events = record(room, "eventReceived");
  const states = record(room, "stateChanged");
  await seatGodot(godot, address, room.code);
  const page = await openChromium(t, proxy.rootFile);
  await page.goto(site.slice(0, -1));
  assert.equal(page.url(), site);
  // The demo finds the relay from its own address.
  await page.click("#create button");
  await shows(page, "#players small", "host");
  await joinFrom(page, address, room.code);

  const long = "larger than a TLS record ".repeat(2000);
  room.send(long);
  await godot.until("vars.heard", [long]);
  await godot.run('room.send(bytes("from Godot"))\nroom.set_state(1, bytes("here"))');
  await page.waitForFunction("heard.length === 2");
  assert.deepEqual(await page.evaluate("heard"), [long, "from Godot"]);
  await page.evaluate('room.send("from Chromium")');
  await godot.until("vars.heard", [long, "from Chromium"]);
  await until(() => events.length === 2 && states.length > 0);
  assert.deepEqual(texts(events), ["from Godot", "from Chromium"]);
  // A value that went in a datagram comes again on the stream.
  assert.deepEqual(states[0], ["stateChanged", 1, "here", await godot.get("room.me")]);
  await godot.run("client.close()");
}

async function playsOnHub(t, { proxy, ports, site, address, node }, godot) {
  const pages = gamePages();
  mkdirSync(join(pages, "level 2"));
  writeFileSync(join(pages, "level 2/index.html"), "Level 2");
  const hub = await startHub([
    ...["--listen", `127.0.0.1:${ports.hub}`, "--relay-listen", `127.0.0.1:${ports.relay}`],
    ...["--proxy", "127.0.0.1", "--public-relay", address],
    ...["--pages", pages, "--max-new-accounts", "1"],
  ]);
  t.after(() => hub.stop());
  const ask = (path, options) => request(site + path, readFileSync(proxy.rootFile), options);
  assert.match((await ask("")).body, /My game/);
  const { location } = (await ask("level%202")).headers;
  assert.equal(new URL(location, `${site}level%202`).href, `${site}level%202/`);
  assert.equal((await ask("level%202/")).body, "Level 2");
  assert.equal((await ask("metrics")).status, 404);

  const me = await node(site, "Node", { localAddress: "127.0.0.7" });
  const room = await me.quickMatch();
  await seatGodot(godot, site, room.code);
  room.send("hello");
  await godot.until("vars.heard", ["hello"]);
  await me.hub.save("slot/1 %?", "kept");
  assert.equal((await me.hub.load("slot/1 %?")).value, "kept");

  const forged = { method: "POST", headers: { "X-Forwarded-For": "127.0.0.99" } };
  assert.equal((await ask("v1/guests", { ...forged, localAddress: "127.0.0.7" })).status, 429);
  assert.equal((await ask("v1/guests", { ...forged, localAddress: "127.0.0.8" })).status, 200);
  await godot.run("client.close()");
}

/** It has no pages, so its relay's port does not stand in for a route that the proxy lacks. */
async function startPlainHub(t, { ports }) {
  const [hubPort, relayPort] = [`127.0.0.1:${ports.hub}`, `127.0.0.1:${ports.relay}`];
  const hub = await startHub(["--listen", hubPort, "--relay-listen", relayPort]);
  t.after(() => hub.stop());
  return hub;
}

async function passesConsole({ proxy, site }, hub) {
  const ask = (path) => request(site + path, readFileSync(proxy.rootFile));
  assert.equal(new URL((await ask("console")).headers.location, site).href, `${site}console/`);
  for (const path of ["console/", "console/views/live.js"]) {
    const [direct, passed] = [await fetch(`${hub.url}/${path}`), await ask(path)];
    assert.deepEqual([passed.status, passed.body], [200, await direct.text()]);
    assert.match(passed.headers["content-security-policy"], /frame-ancestors 'none'/);
  }
  for (const path of ["/metrics", "/v1/../metrics", "/console/..%2Fmetrics"]) {
    const options = { path: new URL(site).pathname + path.slice(1) };
    const { body } = await request(site, readFileSync(proxy.rootFile), options);
    assert.doesNotMatch(body, /roomlet_hub_/);
  }
}

async function consoleSignsIn(t, { proxy, site }, hub) {
  const page = await openChromium(t, proxy.rootFile);
  await page.goto(`${site}console#relays`);
  await page.getByLabel("Operator's ticket").fill(hub.ticket);
  await page.keyboard.press("Enter");
  await page.locator("li", { hasText: "own" }).waitFor();
}

/** Each text is the name of a game and of a board, and the key of a save. */
async function clientKeepsAwkwardText({ site }, hub) {
  for (const text of AWKWARD) {
    const part = encodeURIComponent(text);
    await hub.admin("PUT", `/boards/${part}/${part}`, { playersWrite: true });
    const passed = new Hub(site, { game: text, storage: null });
    const direct = new Hub(hub.url, { game: text, storage: null });
    await passed.logInAsGuest();
    await passed.save(text, [text], { public: true });
    await passed.submitScore(text, 7);
    await direct.logInAsGuest();
    const { id: account } = passed.account;
    const read = async (from) => [
      await from.load(text, { account }),
      await from.board(text, { account }),
    ];
    const [save, board] = await read(direct);
    assert.deepEqual([save.key, save.value, board.name, board.me.score], [text, [text], text, 7]);
    assert.deepEqual(await read(passed), [save, board]);
    await passed.deleteSave(text);
    assert.equal(await direct.load(text, { account }), null);
  }
}

/** As curl and the first release's clients send a key. */
async function pathKeepsAwkwardText({ proxy, site }, hub) {
  const { token } = await (await fetch(`${hub.url}/v1/guests`, { method: "POST" })).json();
  const headers = { Authorization: `Bearer ${token}` };
  for (const key of AWKWARD) {
    const path = `v1/saves/test/${encodeURIComponent(key)}`;
    const ask = (options) =>
      request(site + path, readFileSync(proxy.rootFile), { headers, ...options });
    const { status, body } = await ask({ method: "PUT", body: '{"value":1}' });
    assert.deepEqual([status, status === 200 && JSON.parse(body).key], [200, key]);
    const direct = await fetch(`${hub.url}/${path}`, { headers });
    assert.equal((await ask()).body, await direct.text());
  }
}

test("the client's keys and names outlast an nginx that decodes and tidies paths", async (t) => {
  const file = "nginx-subpath.conf";
  const [hubPart] = / {4}# A hub's routes[^]*(?=^\})/m.exec(shipped(file));
  const naive = { [hubPart]: "location /play/v1/ { proxy_pass http://127.0.0.1:6755/v1/; }" };
  const start = (t, file, ports) => startNginx(t, file, ports, naive);
  const front = await startFront(t, { file, start, path: "/play/" });
  const hub = await startPlainHub(t, front);
  await clientKeepsAwkwardText(front, hub);
  await assert.rejects(pathKeepsAwkwardText(front, hub), assert.AssertionError);
});

for (const setup of SETUPS) {
  test(setup.file, async (t) => {
    const front = await startFront(t, setup);
    const godot = await startTrustingGodot(t, front.proxy.rootFile);
    await t.test("Node, Godot and the demo play on a relay, which sees real addresses", (t) =>
      playsOnRelay(t, front, godot),
    );
    await t.test("a hub serves pages, matches and saves, and limits real addresses", (t) =>
      playsOnHub(t, front, godot),
    );
    await t.test(
      "a hub's console is passed on, and awkward keys and names stay whole",
      async (t) => {
        const hub = await startPlainHub(t, front);
        await passesConsole(front, hub);
        if (setup.path !== "/") await consoleSignsIn(t, front, hub);
        await clientKeepsAwkwardText(front, hub);
        await pathKeepsAwkwardText(front, hub);
      },
    );
  });
}

test("no client takes Caddy's certificate without trusting its authority", async (t) => {
  const { proxy, site, address, node } = await startFront(t, CADDY);
  await assert.rejects(node(address, "Node", { ca: undefined }), /UNABLE_TO_GET_ISSUER_CERT/);
  await assert.rejects((await openChromium(t)).goto(site), /ERR_CERT_AUTHORITY_INVALID/);
  const godot = await startTrustingGodot(t, proxy.rootFile);
  godot.expectError(/TLS handshake error/);
  const open = 'outcome(await client.open(address, {game = "test"}))';
  assert.equal(await godot.get(open, { address }), "connect_failed");
});

test("pages of itch.io connect, and those of other sites do not", async (t) => {
  const front = await startFront(t, CADDY);
  const { relay } = await startBehind(t, front);
  const headers = withHeaders(t, {});
  const from = (origin) => ((headers.Origin = origin), front.node(front.address, "Page"));
  const room = await (await from("https://html-classic.itch.zone")).create();
  await (await from("https://html.itch.zone")).join(room.code);
  await assert.rejects(from("https://itch.zone.example"), /HTTP status 403/);

  const page = await openChromium(t, front.proxy.rootFile);
  await page.goto(relay.httpUrl);
  await assert.rejects(joinFrom(page, front.address, room.code), /RoomletError/);
  await until(() => relay.log().includes(relay.httpUrl.replace(/\d+$/, "")));
});

async function resumeThrough(t, signal) {
  const front = await startFront(t, CADDY);
  const { proxy, address, node } = front;
  const direct = await (await (await startBehind(t, front)).player()).create();
  const me = await node(address, "Node");
  const room = await me.join(direct.code);
  const godot = await startTrustingGodot(t, proxy.rootFile);
  // As Caddy ends, Godot resumes at once, and can meet it in the middle of a handshake.
  godot.allowError(/TLS handshake error/);
  await seatGodot(godot, address, room.code);
  await godot.run('watch(client, "reconnecting reconnected closed")');
  const events = record(room, "eventReceived");
  const left = record(direct, "playerLeft");

  await Promise.all([next(me, "reconnecting"), proxy.stop(signal)]);
  await godot.until("seen", ["reconnecting"]);
  direct.send("missed");
  await until(() => [...direct.players.values()].filter(({ away }) => away).length === 2);
  room.send("from Node");
  await godot.run('room.send(bytes("from Godot"))');
  await proxy.start();

  await godot.until("seen", ["reconnecting", "reconnected"]);
  await godot.until("vars.heard", ["missed", "from Node"]);
  await until(() => events.length === 2);
  assert.deepEqual(texts(events), ["missed", "from Godot"]);
  assert.deepEqual(left, []);
}

test("players resume through a restart of Caddy", (t) => resumeThrough(t, "SIGTERM"));
test("players resume through a crash of Caddy", (t) => resumeThrough(t, "SIGKILL"));

for (const setup of SETUPS.filter(({ start }) => start === startCaddy)) {
  test(`with ${setup.file}, Caddy opens its two ports, and no admin endpoint`, async (t) => {
    const { proxy, ports } = await startFront(t, setup);
    const { output } = run("ss", ["--listening", "--tcp", "--numeric", "--processes"]);
    const own = output.split("\n").filter((line) => line.includes(`pid=${proxy.pid()},`));
    assert.deepEqual(
      own.map((line) => line.split(/\s+/)[3]).sort(),
      [`127.0.0.1:${ports.http}`, `127.0.0.1:${ports.https}`].sort(),
    );
  });
}
