// `stats()` on a WebSocket. Datagrams need a browser, so they are in tests/web.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { WebSocket, WebSocketServer } from "ws";
import { startHub } from "../../../tests/web/support/hub.js";
import { HEADER_BYTES, Reader } from "../src/wire.js";
import { gameOn } from "./support/hub.js";
import { next, record, until, world } from "./support/world.js";

/** Passes WebSocket messages to a relay and back, and counts them as its client should. */
async function startCounter(t, relay) {
  const seen = { bytesSent: 0, bytesReceived: 0, messagesSent: 0, messagesReceived: 0 };
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  t.after(() => server.close());
  server.on("connection", async (client) => {
    client.pause();
    const upstream = new WebSocket(relay.url);
    await once(upstream, "open");
    for (const [from, to, way] of [
      [client, upstream, "Sent"],
      [upstream, client, "Received"],
    ]) {
      const reader = new Reader();
      from.on("error", () => {}).on("close", () => to.terminate());
      from.on("message", (bytes) => {
        seen[`bytes${way}`] += bytes.length;
        seen[`messages${way}`] += [...reader.read(bytes)].length;
        to.send(bytes);
      });
    }
    client.resume();
  });
  await once(server, "listening");
  return { url: `ws://127.0.0.1:${server.address().port}`, seen };
}

test("the counts are those of the wire, also when a tick's frames share a write", async (t) => {
  const { relay, seat } = await world(t);
  const via = await startCounter(t, relay);
  const [room] = await seat([{ via }], { tickRate: 50 });
  const heard = record(room, "eventReceived");
  const stop = room.on("tick", () => {
    for (const bytes of [0, 300, 65_000]) room.send(new Uint8Array(bytes), { to: "all" });
    stop();
  });
  await until(() => heard.length === 3);
  const { client } = room;
  await until(() => Object.entries(via.seen).every(([key, seen]) => client.stats()[key] === seen));
  const rest = { messagesDropped: 0, bytesWaiting: 0, path: "websocket", rtt: client.rtt };
  assert.deepEqual(client.stats(), { ...via.seen, ...rest });
});

test("a drop shows what waits and what is dropped, and the totals go on after it", async (t) => {
  const { proxy, seat } = await world(t);
  const via = await proxy();
  const [room] = await seat([{ via }]);
  const { client } = room;
  const goDown = () => (via.down(), next(client, "reconnecting"));
  const pick = ({ path, messagesDropped, bytesWaiting }) => [path, messagesDropped, bytesWaiting];
  await goDown();
  const before = client.stats();
  room.send("kept");
  room.send("lost", { reliable: false });
  for (const value of ["lost", "lost", "kept"]) room.setState(1, value);
  assert.deepEqual(pick(client.stats()), [null, 3, 2 * (HEADER_BYTES + 4)]);
  assert.deepEqual(pick(before), [null, 0, 0]);

  via.up();
  await client.list();
  assert.deepEqual(pick(client.stats()), ["websocket", 3, 0]);
  assert.ok(client.stats().messagesSent >= before.messagesSent + 4);

  await goDown();
  // A move is kept when a value without a position takes its key.
  room.setState(1, "lost at the close", { position: [0, 0] });
  room.setState(1, "lost at the close");
  assert.equal(client.stats().messagesDropped, 3);
  client.close();
  assert.deepEqual(pick(client.stats()), [null, 5, 0]);
});

test("on a hub the totals outlast each room's connection", async (t) => {
  const hub = await startHub();
  t.after(hub.stop);
  const me = await gameOn(t, hub).player();
  const { path, ...counts } = me.stats();
  assert.deepEqual([path, new Set(Object.values(counts))], [null, new Set([0])]);
  for (const visit of [1, 2]) {
    const room = await me.create();
    assert.equal(me.stats().path, "websocket");
    room.send(new Uint8Array(50_000));
    await room.leave();
    await until(() => me.stats().path === null);
    assert.equal(Math.floor(me.stats().bytesSent / 50_000), visit);
  }
});
