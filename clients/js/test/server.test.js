import assert from "node:assert/strict";
import { test } from "node:test";
import { startRelay } from "../../../tests/web/support/relay.js";
import { withFixedStep } from "../src/server/fixed-step.js";
import { Refusal, serve } from "../src/server/index.js";
import { duels, serveModes, serverTicket } from "./support/serving.js";
import { OPEN, secondsFromNow, sign } from "./support/tickets.js";
import {
  hideTicks,
  memoryStorage,
  next,
  record,
  refusal,
  text,
  until,
  world,
} from "./support/world.js";

test("a server deals hands, answers requests and ends the match with a result", async (t) => {
  const { enter, player, server } = await duels(t, {
    open(match) {
      match.on("playerJoined", ({ id, name }) => match.setPrivateState(id, 1, `hand of ${name}`));
      match.onRequest("play", async ({ card }, { id }) => {
        if (card !== 7) throw new Refusal("You do not hold that card.");
        await match.end({ winner: id });
        await new Promise((resolve) => setTimeout(resolve, 20));
        return { played: card };
      });
    },
  });
  const [ada, bob] = await Promise.all([enter({ name: "Ada" }), enter({ name: "Bob" })]);
  const watcher = await (await player()).join(ada.code, { spectate: true });
  await until(() => ada.privateState.size && bob.privateState.size);
  assert.deepEqual(
    [ada, bob, watcher].map((room) => [room.mode, text(room.privateState.get(1))]),
    [
      ["duel", "hand of Ada"],
      ["duel", "hand of Bob"],
      ["duel", undefined],
    ],
  );
  const message = "You do not hold that card.";
  await assert.rejects(ada.request("play", { card: 1 }), { code: "refused", message });
  await assert.rejects(ada.request("constructor"), refusal("unknown_request"));
  await assert.rejects(ada.request("play", null), refusal("bad_field"));
  await assert.rejects(watcher.request("play"), refusal("spectating"));

  const told = [bob, watcher].map((room) => record(room, "ended", "left"));
  assert.deepEqual(await ada.request("play", { card: 7 }), { played: 7 });
  await until(() => told.every((log) => log.length === 2) && !server.matches.length);
  for (const [ended, [, cause]] of told) {
    assert.deepEqual([ended, cause.code], [["ended", { winner: ada.me }], "match_ended"]);
  }
  assert.deepEqual([bob.result, server.errors], [{ winner: ada.me }, []]);
});

test("a server admits only after it has opened, and refuses in its own words", async (t) => {
  const seen = [];
  const { enter } = await duels(t, {
    async open(match) {
      await new Promise((resolve) => setTimeout(resolve, 50));
      match.onApplicant(async (applicant) => {
        seen.push(applicant);
        if (applicant.name === "Eve") throw new Refusal("é".repeat(500));
        return applicant.name === "Mo" ? false : applicant.accountName ? true : "Log in first.";
      });
    },
  });
  await assert.rejects(enter({ name: "Ada" }), { code: "refused", message: "Log in first." });
  await assert.rejects(enter({ name: "Eve" }), { code: "refused", message: "é".repeat(128) });
  await assert.rejects(enter({ name: "Mo" }), refusal("refused"));
  const ticket = await sign({ sub: "7", accountName: "Ada" });
  const room = await enter({ name: "A", properties: { deck: 1 }, ticket });
  const claims = { name: "A", properties: { deck: 1 }, spectator: false };
  assert.deepEqual(seen.at(-1), { ...claims, account: "7", accountName: "Ada" });
  assert.equal(room.players.get(room.me).accountName, "Ada");
});

test("one player's requests take turns, and one survives a drop", async (t) => {
  let coins = 1;
  const { enter, proxy } = await duels(t, {
    open(match) {
      match.onRequest("spend", async () => {
        if (!coins) throw new Refusal("No coins.");
        await new Promise((resolve) => setTimeout(resolve, 20));
        return --coins;
      });
      match.onRequest("hang", () => new Promise(() => {}));
    },
  });
  const via = await proxy();
  const room = await enter({ via });
  via.down();
  const both = Promise.allSettled([room.request("spend"), room.request("spend")]);
  via.up();
  assert.deepEqual(
    (await both).map((it) => it.value ?? it.reason.code),
    [0, "refused"],
  );
  await assert.rejects(room.request("hang", {}, { timeoutMs: 20 }), refusal("server_silent"));
  await assert.rejects(room.request("hang", { text: "é".repeat(2048) }), refusal("too_large"));
  const flood = Array.from({ length: 65 }, () => room.request("hang"));
  await assert.rejects(Promise.race(flood), refusal("queue_full"));
});

test("a queue moves its players to a new match, which keeps a seat for a friend", async (t) => {
  const { relay, player } = await world(t, OPEN);
  const server = await serveModes(t, relay.url, {
    queue: {
      open(queue) {
        queue.on("playerJoined", async () => {
          if (queue.players.size < 2) return;
          const match = await queue.openMatch("trio", { properties: { friend: "cy" } });
          for (const id of queue.players.keys()) queue.move(id, match);
          await queue.end();
        });
      },
    },
    trio: {
      maxPlayers: 3,
      serverOnly: true,
      open: (match) => match.reserve([match.properties.friend]),
    },
  });
  const clients = [await player(), await player()];
  const moved = clients.map((client) => next(client, "teleported"));
  for (const client of clients) await client.quickMatch({ mode: "queue" });
  const [[ada], [bob]] = await Promise.all(moved);
  assert.deepEqual([ada.mode, ada.code, ada.private], ["trio", bob.code, true]);
  await assert.rejects((await player()).join(ada.code), refusal("room_full"));
  await assert.rejects((await player()).create({ mode: "trio" }), refusal("server_only"));
  const cy = await (await player({ ticket: await sign({ sub: "cy" }) })).join(ada.code);
  assert.deepEqual([cy.players.size, server.errors], [3, []]);
});

test("ticks have a fixed step and a count, and end with the match", async (t) => {
  const ticks = [];
  const open = (match) =>
    match.onRequest("go", () => match.onTick((...tick) => ticks.push(tick) === 3 && match.end()));
  const { enter } = await duels(t, { tickRate: 100, open });
  const room = await enter();
  await Promise.all([next(room, "left"), room.request("go")]);
  await enter();
  assert.deepEqual(
    ticks.map(([seconds, count]) => [seconds, count]),
    [1, 2, 3].map((count) => [0.01, count]),
  );
});

test("late ticks are made up, unless they are very late", () => {
  const steps = [];
  [10, 11, 14, 20, 27, 28].forEach(withFixedStep(20, (number) => steps.push(number)));
  assert.deepEqual(steps, [10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 27, 28]);
});

test("a match ticks for its players too, by default 20 times a second", async (t) => {
  const open = (match) => match.onTick((_seconds, _count, number) => match.send(String(number)));
  const room = await (await duels(t, { open })).enter();
  const ticks = record(room, "tick");
  const heard = record(room, "eventReceived");
  await until(() => heard.some(([, said]) => ticks.some(([, number]) => number === Number(said))));
  assert.equal(room.tickRate, 20);
});

test("a server ticks by itself on a relay that has no ticks", async (t) => {
  hideTicks(t);
  const room = await (
    await duels(t, { open: (match) => match.onTick(() => match.send("")) })
  ).enter();
  await next(room, "eventReceived");
  assert.equal(room.tickRate, null);
});

test("a reload keeps the seat and the hand", async (t) => {
  const open = (match) => match.on("playerJoined", ({ id }) => match.setPrivateState(id, 1, "ace"));
  const { enter, player } = await duels(t, { open });
  const storage = memoryStorage();
  const before = await enter({ storage });
  await until(() => before.privateState.size);
  const { room } = await player({ storage: storage.copy() });
  assert.deepEqual([room.mode, room.me, text(room.privateState.get(1))], ["duel", 2, "ace"]);
});

test("a player cannot end a match by leaving while the server acts on them", async (t) => {
  const { enter, server } = await duels(t, {
    open(match) {
      match.on("playerLeft", async ({ id }) => {
        match.setPrivateState(id, 1, "late");
        await match.kick(id);
      });
      match.onRequest("ping", () => "pong");
    },
  });
  const [ada, bob] = [await enter(), await enter()];
  await bob.leave();
  await until(() => server.errors.length);
  assert.deepEqual(
    [server.errors[0].code, await ada.request("ping")],
    ["player_not_found", "pong"],
  );
});

test("a refusal that a player can cause fails one request, and not the match", async (t) => {
  const { enter, server } = await duels(t, {
    open(match) {
      match.on("playerJoined", ({ id }) =>
        match.updatePlayer({ properties: { rating: 1500 } }, id),
      );
      match.onRequest("repeat", ({ times }) => "x".repeat(times));
    },
  });
  const room = await enter({ properties: { padding: "x".repeat(1005) } });
  await assert.rejects(room.request("repeat", { times: 70_000 }), refusal("request_failed"));
  assert.equal(await room.request("repeat", { times: 2 }), "xx");
  await until(() => server.errors.length === 2);
  assert.deepEqual(server.errors.map(({ code }) => code).sort(), ["too_large", "too_long"]);
});

test("a quick match passes over a match that refuses the player", async (t) => {
  const { enter } = await duels(t, {
    maxPlayers: 3,
    open(match) {
      const isPeer = (name) => [...match.players.values()].every((other) => other.name === name);
      match.onApplicant(({ name }) => isPeer(name));
      match.on("playerJoined", () => match.players.size > 1 && match.start());
    },
  });
  const [master, first] = [await enter({ name: "master" }), await enter({ name: "novice" })];
  const second = await enter({ name: "novice" });
  assert.deepEqual([second.code, master.players.size], [first.code, 1]);
});

test("a server that is stopping tells its matches, and lets nobody find one that has started", async (t) => {
  const told = [];
  const { enter, server } = await duels(t, {
    joinAfterStart: true,
    open: (match) => (match.onStopping(() => told.push(match.code)), match.start()),
  });
  const room = await enter();
  server.stop();
  await until(() => room.private);
  await assert.rejects(enter(), refusal("no_server"));
  assert.deepEqual(told, [room.code]);
});

test("players are told when the server is full, has stopped, or cannot open a match", async (t) => {
  const { enter, player, relay, server } = await duels(t, {}, { maxMatches: 1 });
  const ada = await enter();
  await assert.rejects((await player()).create({ mode: "duel" }), refusal("servers_full"));
  let hasStopped = false;
  const stopped = server.stop().then(() => (hasStopped = true));
  const bob = await enter();
  await assert.rejects(enter(), refusal("no_server"));
  assert.equal(hasStopped, false);
  await Promise.all([ada.leave(), bob.leave(), stopped]);

  const broken = await serveModes(t, relay.url, { duel: { open: () => JSON.parse("{") } });
  await assert.rejects(enter(), refusal("match_failed"));
  assert.ok(broken.errors[0] instanceof SyntaxError);
});

test("a server finds its relay again after a restart, and stops when its ticket has expired", async (t) => {
  const { relay, player } = await world(t, OPEN);
  const modes = { duel: { open() {} } };
  const server = await serveModes(t, relay.url, modes);
  await relay.stop();
  const again = await startRelay([...OPEN, "--listen", `127.0.0.1:${relay.port}`]);
  t.after(() => again.stop());
  let [me, room] = [];
  while (!room) {
    me?.close();
    me = await player();
    room = await me.create({ mode: "duel" }).catch((error) => void refusal("no_server")(error));
  }
  await Promise.all([room.leave(), server.close()]);

  const exp = secondsFromNow(2);
  const brief = await serveModes(t, relay.url, modes, { ticket: await serverTicket({ exp }) });
  await until(() => Date.now() > 1000 * exp + 100);
  const stopped = next(brief, "stopped");
  await assert.rejects(me.quickMatch({ mode: "duel" }), refusal("no_server"));
  await stopped;
  assert.equal(brief.errors[0].code, "ticket_expired");
});

test("a slip in a server's options is named", async (t) => {
  const { relay } = await world(t, OPEN);
  const good = { ticket: await serverTicket(), modes: { duel: { open() {} } } };
  for (const [change, expected] of [
    [{ ticket: undefined }, { field: "ticket" }],
    [{ ticket: await sign() }, { code: "not_operator" }],
    [{ ticket: await serverTicket({ game: undefined }) }, { field: "game" }],
    [{ modes: {} }, { field: "modes" }],
    [{ modes: { duel: {} } }, { field: "open" }],
    [{ modes: { duel: { open() {}, maxPlayer: 2 } } }, { field: "maxPlayer" }],
    [{ modes: { duel: { open() {}, maxPlayers: 0 } } }, { field: "maxPlayers" }],
  ]) {
    await assert.rejects(serve(relay.url, { ...good, ...change }), expected);
  }
});
