// Ticks on a real relay: their numbers, and the bytes that they send.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { ACK, CONTROL, DELETE, EVENT, Reader, STATE, UNRELIABLE } from "../src/wire.js";
import { OPEN } from "./support/tickets.js";
import { hideTicks, next, record, refusal, text, until, world } from "./support/world.js";

const TICKING = { tickRate: 50 };

/** The frames of each WebSocket message that went up a proxy's one connection, from a chunk on. */
function writesOf(proxy, firstChunk) {
  const writes = [];
  let rest = Buffer.concat(proxy.uploads.slice(firstChunk));
  while (rest.length) {
    const isShort = (rest[1] & 127) < 126;
    const [start, length] = isShort ? [6, rest[1] & 127] : [8, rest.readUInt16BE(2)];
    const unmask = (byte, at) => byte ^ rest[start - 4 + (at & 3)];
    writes.push([...new Reader().read(rest.subarray(start, start + length).map(unmask))]);
    rest = rest.subarray(start + length);
  }
  return writes;
}

/** The kinds and modes of the write that has this text. */
const writeWith = (writes, wanted) =>
  writes
    .find((frames) => frames.some(({ body }) => text(body) === wanted))
    .map(({ kind, mode }) => [kind, mode]);
const withoutAcks = (frames) => frames.filter(([kind]) => kind !== ACK);

/** Runs `work` inside the next tick. */
const inTick = (room, work) =>
  new Promise((resolve) => {
    const off = room.on("tick", (number) => (off(), resolve(work(number))));
  });

/** How long after a tick was due it ran, by the shared clock. */
async function lateness(client, room) {
  const [{ tickRate, tickPhaseUs }] = (await client.list()).rooms;
  const all = [];
  room.on("tick", (n) => all.push(client.now() - tickPhaseUs / 1000 - (n * 1000) / tickRate));
  return all;
}

test("players share the ticks' numbers, and a room has none unless it asks", async (t) => {
  const { seat, player } = await world(t);
  const [ada, bo] = await seat([{}, {}], TICKING);
  const plain = await (await player()).create();
  const [own, heard, none] = [
    record(bo, "tick"),
    record(bo, "eventReceived"),
    record(plain, "tick"),
  ];
  ada.on("tick", (number) => ada.send(String(number)));
  await until(() => heard.some(([, said]) => Math.abs(own.at(-1)?.[1] - Number(said)) <= 1));
  assert.deepEqual([bo.tickRate, plain.tickRate, none], [50, null, []]);
  await assert.rejects((await player()).create({ tickRate: 241 }), refusal("bad_field"));
});

test("a relay that has no ticks is not asked for them", async (t) => {
  hideTicks(t);
  const { player, operator } = await world(t, OPEN);
  const [me, admin] = [await player(), await operator()];
  await assert.rejects(me.quickMatch(TICKING), refusal("unknown_request"));
  await assert.rejects(admin.host("@isle", TICKING), refusal("unknown_request"));
  await assert.rejects(admin.open("@isle", TICKING), refusal("unknown_request"));
});

test("a player with a long round trip ticks before the tick is due", async (t) => {
  const { player, proxy } = await world(t);
  const via = Object.assign(await proxy(), { gatherMs: 100 });
  const me = await player({ via });
  const all = await lateness(me, await me.create(TICKING));
  await until(() => all.some((ms) => ms < -25));
});

test("a tick's messages are marked and share one write, and no others are marked", async (t) => {
  const { seat, proxy } = await world(t);
  const via = await proxy();
  const [ada, bo] = await seat([{ via }, {}], TICKING);
  const heard = record(bo, "eventReceived", "stateChanged");
  const first = via.uploads.length;
  await inTick(ada, async () => {
    ada.send("in", { to: "all" });
    ada.send("maybe", { reliable: false });
    ada.setState(1, "here", { position: [1, 2] });
    ada.deleteRoomState(2);
    await ada.updatePlayer({ ready: true });
    ada.send("after");
  });
  await until(() => heard.some(([, said]) => said === "after"));
  const writes = writesOf(via, first);
  assert.deepEqual(withoutAcks(writeWith(writes, "in")), [
    [EVENT, 129],
    [UNRELIABLE, 128],
    [STATE, 130],
    [DELETE, 129],
    [CONTROL, 0],
  ]);
  assert.deepEqual(writeWith(writes, "after"), [[EVENT, 0]]);
  await until(() => bo.players.get(ada.me).position);
  assert.deepEqual(
    [text(ada.players.get(ada.me).state.get(1)), ada.privateState.size],
    ["here", 0],
  );
});

test("an Ack rides in a tick's write", async (t) => {
  const { seat, proxy } = await world(t);
  const via = await proxy();
  const [ada] = await seat([{ via }], TICKING);
  const first = via.uploads.length;
  ada.on("tick", () => ada.send("echo", { to: "all" }));
  const hasBoth = (frames) => frames[0].kind === EVENT && frames.at(-1).kind === ACK;
  await until(() => writesOf(via, first).some(hasBoth));
});

test("a dedicated host ticks after the tick is due, and marks nothing in its write", async (t) => {
  const { operator, proxy } = await world(t, OPEN);
  const via = await proxy();
  const admin = await operator(via);
  const host = await admin.host("@isle", TICKING);
  const all = await lateness(admin.client, host);
  const first = via.uploads.length;
  await inTick(host, () => (host.send("news"), host.setRoomState(1, "score")));
  await admin.client.list();
  assert.deepEqual(withoutAcks(writeWith(writesOf(via, first), "news")), [
    [EVENT, 0],
    [STATE, 1],
  ]);
  await until(() => all.length >= 5);
  assert.ok(Math.min(...all) >= 3, String(all));
});

test("a standing room's host cannot give it another tickRate", async (t) => {
  const admin = await (await world(t, OPEN)).operator();
  await admin.open("@isle", { standing: true, dedicated: true, tickRate: 10 });
  await assert.rejects(admin.host("@isle", TICKING), { code: "name_taken", field: "tickRate" });
  assert.equal((await admin.host("@isle")).tickRate, 10);
});

test("ticks go on through a resume, and what waited is not marked", async (t) => {
  const { seat, proxy } = await world(t);
  const via = await proxy();
  const [ada, bo] = await seat([{ via }, {}], TICKING);
  const heard = record(bo, "eventReceived");
  via.down();
  await next(ada.client, "reconnecting");
  await inTick(ada, () => ada.send("offline"));
  via.up();
  await until(() => heard.length);
  await inTick(ada, () => ada.send("online"));
  await until(() => heard.length === 2);
  const writes = writesOf(via, via.uploads.findLastIndex((it) => it.includes("HTTP/1.1")) + 1);
  assert.deepEqual(withoutAcks(writeWith(writes, "offline")), [[EVENT, 0]]);
  assert.deepEqual(withoutAcks(writeWith(writes, "online")), [[EVENT, 128]]);
});

test("all that a tick sends before close arrives, however large", async (t) => {
  const [ada, bo] = await (await world(t)).seat([{}, {}], TICKING);
  const heard = record(bo, "eventReceived");
  const left = next(bo, "playerLeft");
  await inTick(ada, () => {
    for (let n = 0; n < 8; n++) ada.send(new Uint8Array(60_000));
    ada.client.close();
  });
  assert.deepEqual([(await left)[1], heard.length], ["quit", 8]);
});

test("no timer runs for a room without a listener", async (t) => {
  const me = await (await world(t)).player();
  const timers = t.mock.method(globalThis, "setTimeout");
  const room = await me.create(TICKING);
  assert.equal(timers.mock.callCount(), 0);
  const cleared = t.mock.method(globalThis, "clearTimeout");
  await inTick(room, () => {});
  await until(() => cleared.mock.callCount());
});

test("Node exits by itself after close, though it listened to ticks", async (t) => {
  const { relay } = await world(t);
  const script = `
    import { connect } from "${new URL("../src/index.js", import.meta.url)}";
    const me = await connect("${relay.url}", { game: "test" });
    const room = await me.create({ tickRate: 50 });
    room.on("tick", () => (me.close(), room.on("tick", () => {})));`;
  const flags = ["--input-type=module", "--eval", script];
  await promisify(execFile)(process.execPath, flags, { timeout: 30_000 });
});
