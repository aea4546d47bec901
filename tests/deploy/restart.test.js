// What `systemctl restart` does with the shipped units and flags.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import tls from "node:tls";
import { connect } from "../../clients/js/src/index.js";
import { serve } from "../../clients/js/src/server/index.js";
import { filesFlags, folder } from "../https/support/site.js";
import { until } from "../web/support/browser.js";
import { selfSigned } from "../web/support/certificates.js";
import { HUB_BINARY } from "../web/support/hub.js";
import { manage } from "./support/manager.js";
import { RELAY, freePort, gamePages, run, shippedFlags } from "./support/tools.js";
import { Unit } from "./support/unit.js";

const RELAY_UNIT = new Unit("roomlet", RELAY);
const HUB_UNIT = new Unit("roomlet-hub", HUB_BINARY);
const CERTIFICATE = selfSigned("localhost");
const REFUSED = { code: "ECONNREFUSED" };

const loopback = (port) => `127.0.0.1:${port}`;
const relayFlags = (address) => shippedFlags("roomlet.env", { 6754: address });

/** A shipped file's flags, with a certificate of the test's own in place of an authority's. */
function tlsFlags(t, file, port) {
  const changes = { "--tls play.example.com": "", "/srv/my-game": gamePages() };
  const files = filesFlags(folder(t, CERTIFICATE));
  return [...shippedFlags(file, changes), ...files, "--tls-listen", loopback(port)];
}

/** Connects and sends a request. Resolves to a function that waits for the answer's status. */
async function knock(t, port, path, { secure = false } = {}) {
  let socket = net.connect(port, "127.0.0.1");
  await once(socket, "connect");
  if (secure) socket = tls.connect({ socket, servername: "localhost", ca: CERTIFICATE.cert });
  t.after(() => socket.destroy());
  socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n`);
  const answer = text(socket).catch(String);
  return async () => Number((await answer).split(" ")[1]);
}

async function connectPair(t, address) {
  const pair = await Promise.all(
    ["Ada", "Bo"].map((name) => connect(address, { game: "test", name, storage: null })),
  );
  t.after(() => pair.forEach((player) => player.close()));
  return pair;
}

/** Seats two players. Resolves to a function that checks that the second hears the first. */
async function seatPair(t, address) {
  const [ada, bo] = await connectPair(t, address);
  const room = await ada.create();
  let heard = 0;
  (await bo.join(room.code)).on("eventReceived", () => heard++);
  return async () => {
    const expected = heard + 1;
    room.send("hello");
    await until("the event is heard", () => heard === expected);
  };
}

test("a match goes on through restarts of the relay, and a newcomer waits for it", async (t) => {
  const [service, port] = [manage(t, RELAY_UNIT), await freePort()];
  const flags = relayFlags(loopback(port));
  await service.start(flags);
  const hears = await seatPair(t, loopback(port));
  for (let restarts = 0; restarts < 2; restarts++) {
    await service.stop();
    const status = await knock(t, port, "/healthz");
    assert.equal(await service.start(flags), 1);
    assert.equal(await status(), 200);
    await hears();
  }
});

test("newcomers wait on the TLS, classic and admin ports too", async (t) => {
  const service = manage(t, RELAY_UNIT);
  const [secure, classic, admin] = [await freePort(), await freePort(), await freePort()];
  const others = ["--classic", loopback(classic), "--admin", loopback(admin)];
  const flags = [...tlsFlags(t, "roomlet-tls.env", secure), ...others];
  await service.start(flags);
  await service.stop();
  const page = await knock(t, secure, "/", { secure: true });
  const metrics = await knock(t, admin, "/metrics");
  const player = net.connect(classic, "127.0.0.1");
  t.after(() => player.destroy());
  const greeted = once(player, "data");
  await once(player, "connect");
  assert.equal(await service.start(flags), 3);
  assert.deepEqual([await page(), await metrics()], [200, 200]);
  await greeted;
});

test("a port or an address that the flags no longer name is given up", async (t) => {
  const [service, old, port] = [manage(t, RELAY_UNIT), await freePort(), await freePort()];
  await service.start(relayFlags(loopback(old)));
  await service.stop();
  assert.equal(await service.start(relayFlags(loopback(port))), 1);
  await assert.rejects(knock(t, old, "/healthz"), REFUSED);

  // Neither of these can be bound while the other listens.
  for (const address of [`0.0.0.0:${port}`, loopback(port)]) {
    await service.stop();
    assert.equal(await service.start(relayFlags(address)), 1);
    assert.equal(await (await knock(t, port, "/healthz"))(), 200);
  }
});

test("with the flags of 0.1.0, nothing is held", async (t) => {
  const [service, port] = [manage(t, RELAY_UNIT), await freePort()];
  assert.equal(await service.start(["--listen", loopback(port), "--proxy", "127.0.0.1"]), 0);
  await service.stop();
  await assert.rejects(knock(t, port, "/healthz"), REFUSED);
});

test("a match goes on through a restart of the hub, and requests wait on its ports", async (t) => {
  const service = manage(t, HUB_UNIT);
  const [secure, relay, api] = [await freePort(), await freePort(), await freePort()];
  const [listen, relayListen] = [
    ["--listen", loopback(api)],
    ["--relay-listen", loopback(relay)],
  ];
  const flags = [...tlsFlags(t, "roomlet-hub.env", secure), ...listen, ...relayListen];
  await service.start(flags);
  const hears = await seatPair(t, `http://${loopback(api)}`);
  await service.stop();
  const plain = await knock(t, api, "/v1/me");
  const encrypted = await knock(t, secure, "/v1/me", { secure: true });
  assert.equal(await service.start(flags), 3);
  assert.deepEqual([await plain(), await encrypted()], [401, 401]);
  await hears();

  await service.stop();
  assert.equal(await service.start([...listen, "--no-relay"]), 1);
  await assert.rejects(knock(t, relay, "/healthz"), REFUSED);
});

test("a ranked match goes on through a restart of the hub, and its result counts", async (t) => {
  const [service, relay, api] = [manage(t, HUB_UNIT), await freePort(), await freePort()];
  const flags = ["--keep-rooms", "--listen", loopback(api), "--relay-listen", loopback(relay)];
  await service.start(flags);
  const address = `http://${loopback(api)}`;
  const ticket = run(HUB_BINARY, ["ticket", "--operator", "--data", service.state]).output.trim();
  const duel = { maxPlayers: 2, open: (match) => match.onRequest("play", () => "played") };
  const server = await serve(address, { ticket, game: "test", modes: { duel }, holdMs: 20_000 });
  t.after(() => server.close());
  await server.hub.defineQueue("ranked", { mode: "duel" });
  const players = await connectPair(t, address);
  const rooms = await Promise.all(players.map((player) => player.queue("ranked")));

  await service.stop();
  const teams = players.map(({ account }) => [account]);
  const reported = server.hub.report({ ladder: "ranked", teams });
  const answers = rooms.map((room) => room.request("play"));
  await service.start(flags);
  assert.deepEqual(await Promise.all(answers), ["played", "played"]);
  await reported;
  assert.equal((await players[0].hub.rating("ranked")).matches, 1);
  // Once the hub has gone, closing would wait for all of `holdMs`.
  await server.close();
});
