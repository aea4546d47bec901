import assert from "node:assert/strict";
import { test } from "node:test";
import { startCluster } from "../../../tests/web/support/hub.js";
import { startOnFixedPort } from "../../../tests/web/support/restart.js";
import { Hub, RoomletError, connect, stayConnected } from "../src/index.js";
import { OPEN } from "./support/tickets.js";
import { refusal, until, world } from "./support/world.js";

const LIMIT = { timeout: 30_000 };

/** A player who stays in the room "hall", with a note of each try, room and reason to retry. */
function stay(t, { url }, onConnected = (me) => me.joinOrCreate("hall")) {
  const life = new AbortController();
  t.after(() => life.abort());
  const player = { tries: 0, clients: [], rooms: [], reasons: [], cancel: () => life.abort() };
  const open = () => (player.tries++, connect(url, { game: "test", name: "Ada" }));
  player.done = stayConnected(open, {
    signal: life.signal,
    onRetry: (error) => player.reasons.push(error.code),
    async onConnected(me) {
      player.clients.push(me);
      player.rooms.push(await onConnected(me));
    },
  });
  return player;
}

test("a player gets in when the relay starts, and after it stops or crashes", LIMIT, async (t) => {
  const relay = await startOnFixedPort(t);
  await relay.stop();
  const ada = stay(t, relay);
  await until(() => ada.reasons.includes("connect_failed"));
  await relay.start();
  await until(() => ada.rooms.length === 1);

  for (const [signal, reason] of Object.entries({ SIGINT: "stopping", SIGKILL: "resume_failed" })) {
    const before = ada.rooms.length;
    await relay.stop(signal);
    await relay.start();
    await until(() => ada.rooms.length > before);
    assert.ok(ada.reasons.includes(reason), `${reason} is not in ${ada.reasons}`);
  }
  assert.deepEqual(
    ada.rooms.map((room) => room.active),
    [false, false, true],
  );
});

test("a hub's player whose relay stops gets a new room, and keeps the party", LIMIT, async (t) => {
  const cluster = await startCluster(1);
  const hub = new Hub(cluster.url, { game: "test" });
  const ada = stay(t, { url: hub });
  t.after(cluster.stop);
  await until(() => ada.rooms.length === 1);
  const { code } = await ada.clients[0].createParty();
  await cluster.addRelay();
  await cluster.relays[0].stop("SIGINT");
  await until(() => ada.rooms.length === 2);
  assert.equal(ada.reasons[0], "stopping");
  const me = ada.clients.at(-1);
  assert.equal((await me.restoreParty()).code, code);

  await me.room.leave();
  assert.ok((await me.create()).active, "leaving a room is no reason for a new client");
});

test("a player whose seat has expired is back in the room after the cut", LIMIT, async (t) => {
  const { player, proxy } = await world(t, ["--seat-hold", "1s"]);
  const hall = await (await player()).joinOrCreate("hall");
  const link = await proxy();
  const ada = stay(t, link);
  await until(() => ada.rooms.length === 1);
  link.down();
  await until(() => ada.reasons.includes("expired"));
  link.up();
  await until(() => ada.rooms.length === 2);
  assert.equal(ada.rooms[1].code, hall.code);
});

test("a player whom the operator removes stays out", LIMIT, async (t) => {
  const { relay, operator } = await world(t, OPEN);
  const ada = stay(t, relay);
  await until(() => ada.rooms.length === 1);
  const boss = await operator();
  const target = [...(await boss.watch()).players.values()].find(({ name }) => name === "Ada");
  await Promise.all([assert.rejects(ada.done, refusal("removed")), boss.kick(target.number)]);
  assert.deepEqual([ada.tries, ada.reasons], [1, []]);
});

test("close() ends it, and so does an abort at any moment", LIMIT, async (t) => {
  const { relay, proxy } = await world(t);
  const link = await proxy();
  link.down();
  const [closing, connected, pausing] = [stay(t, relay), stay(t, relay), stay(t, link)];
  await until(() => closing.rooms.length && connected.rooms.length && pausing.reasons.length);
  const [connecting, { tries }] = [stay(t, relay), pausing];
  closing.clients[0].close();
  for (const player of [connected, pausing, connecting]) player.cancel();
  await Promise.all([closing, connected, pausing, connecting].map(({ done }) => done));
  assert.deepEqual([closing.tries, connected.tries, pausing.tries], [1, 1, tries]);
  assert.equal(connected.rooms[0].active, false);
  assert.deepEqual(connecting.clients, []);
});

test("failing to enter closes the client, and the pauses grow until it is final", async (t) => {
  const { relay } = await world(t);
  const times = [];
  const ada = stay(t, relay, (me) => {
    if (times.push(performance.now()) < 3) throw new RoomletError("stopping", "It is stopping.");
    return me.join("BCDFGH");
  });
  await assert.rejects(ada.done, refusal("room_not_found"));
  assert.deepEqual(ada.reasons, ["stopping", "stopping"]);
  assert.ok(times[2] - times[1] > 490);
  for (const me of ada.clients) await assert.rejects(me.list(), refusal("closed"));
});

test("a slip in the arguments is named", LIMIT, async () => {
  const onConnected = () => {};
  await assert.rejects(stayConnected("localhost", { onConnected }), /function that connects/);
  await assert.rejects(stayConnected(assert.fail), /onConnected/);
  await assert.rejects(stayConnected(assert.fail, { onConnect: onConnected }), /"onConnect"/);
});
