// To each release's clients, a restart with --keep-rooms is a short drop.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { record, text } from "../../clients/js/test/support/world.js";
import { until } from "../web/support/browser.js";
import { startRestartable } from "../web/support/restart.js";
import { CLIENTS } from "./support/clients.js";
import { enter, startGodots } from "./support/godot-players.js";
import { jsPlayers } from "./support/js-players.js";
import { proxyFor } from "./support/servers.js";

const HOST_GRACE_MS = 3000;
/** A clock that stood still for the stop, or counted it twice, would be wrong by this much. */
const DOWN_MS = 1000;
/** A client's estimate can also be wrong by half of its round trip. */
const CLOCK_SLACK_MS = 250;
const STAGES = ["heard", "held", "lost", "down", "away", "back"];
const PER_STAGE = 20;

const eventsOf = (stage) => Array.from({ length: PER_STAGE }, (_, n) => `${stage} ${n}`);

/** The values of the room's State, and then of each player's. */
const stateOf = (room) =>
  [room, ...room.players.values()].map(({ state }) => [...state.values()].map(text).sort());

/**
 * Each of these seats a host and a guest, by their proxies. A player's `seen` lists the events that
 * it has had, and also any change of host or loss of a seat.
 */
const SEATINGS = {
  async JavaScript(t, clients, proxies) {
    const { seat } = await jsPlayers(t, clients);
    const ways = proxies.map(({ url }) => ({ via: url }));
    return (await seat(ways, { hostGraceMs: HOST_GRACE_MS })).map((client) => {
      const { room } = client;
      const log = record(room, "eventReceived", "hostChanged", "playerLeft", "left");
      return {
        send: (events) => events.forEach((event) => room.send(event)),
        setState: (key, value) => room.setState(key, value),
        setRoomState: (key, value) => room.setRoomState(key, value),
        seen: () => log.map(([name, what]) => (name === "eventReceived" ? what : name)),
        state: () => stateOf(room),
        clock: () => [client.now() - performance.now(), client.rtt],
      };
    });
  },

  async Godot(t, clients, proxies) {
    const godots = await startGodots(t, clients, 2);
    const room = { host_migration: true, host_grace_ms: HOST_GRACE_MS };
    const code = await enter(godots[0], `tcp://127.0.0.1:${proxies[0].port}`, "Ada", { room });
    await enter(godots[1], proxies[1].url, "Bo", { code });
    const watch = `
      watch(room, "host_changed player_left left")
      var list := seen
      room.event_received.connect(func(body, _from, _channel): list.append(body.get_string_from_utf8()))`;
    for (const godot of godots) await godot.run(watch);
    const states = "([room] + room.players.values()).map(func(it): return it.state.values())";
    return godots.map((godot) => ({
      send: (events) => godot.run("for event in events: room.send(bytes(event))", { events }),
      setState: (key, value) => godot.run("room.set_state(key, bytes(value))", { key, value }),
      setRoomState: (key, value) =>
        godot.run("room.set_room_state(key, bytes(value))", { key, value }),
      seen: () => godot.get("seen"),
      state: async () => (await godot.get(states)).map((values) => values.sort()),
      clock: () => godot.get("[client.now() - Time.get_ticks_usec() / 1000.0, client.rtt]"),
    }));
  },
};

async function playThroughRestart(t, clients, seat) {
  const relay = await startRestartable(t);
  const proxies = [await proxyFor(t, relay), await proxyFor(t, relay)];
  const players = await seat(t, clients, proxies);
  const [hostProxy, guestProxy] = proxies;
  const both = (act) => Promise.all(players.map(act));
  const bothSend = (stage) => both((player) => player.send(eventsOf(stage)));
  const bothHear = (stage) =>
    both(({ seen }) =>
      until(`"${stage}" is heard`, async () => (await seen()).includes(eventsOf(stage).at(-1))),
    );

  await players[0].setRoomState(1, "map");
  await both((player, index) => player.setState(1, `old ${index}`));
  await bothSend("heard");
  await bothHear("heard");
  const clocks = await both(({ clock }) => clock());

  // The relay has taken these and passed them on, but neither they nor their Acks arrive.
  for (const proxy of proxies) proxy.hold();
  await bothSend("held");
  const isPassedOn = ({ downloads }) => Buffer.concat(downloads).includes(eventsOf("held").at(-1));
  await until("the relay has passed them on", () => proxies.every(isPassedOn));
  // These never reach it.
  for (const proxy of proxies) proxy.blackhole();
  await bothSend("lost");

  await relay.restart(async () => {
    for (const proxy of proxies) (proxy.down(), proxy.release());
    await bothSend("down");
    await both((player, index) => player.setState(2, `new ${index}`));
    await sleep(DOWN_MS);
  });

  // The guest is back first, and the host stays away for longer than the room's grace.
  guestProxy.up();
  await bothSend("away");
  await sleep(HOST_GRACE_MS);
  await until("the guest is back", () => guestProxy.connections > 1);
  hostProxy.up();
  await bothHear("away");
  await bothSend("back");
  await bothHear("back");

  for (const { seen } of players) assert.deepEqual(await seen(), STAGES.flatMap(eventsOf));
  // Those two have their own copies, so only a newcomer shows what State the relay has kept.
  const newcomer = await (await jsPlayers(t, clients, relay.url)).player();
  const [{ code }] = (await newcomer.list()).rooms;
  const kept = stateOf(await newcomer.join(code));
  assert.deepEqual(kept, [["map"], ["new 0", "old 0"], ["new 1", "old 1"], []]);
  for (const [index, { clock, state }] of players.entries()) {
    assert.deepEqual((await state()).slice(0, 3), kept.slice(0, 3));
    const [[before, rttBefore], [after, rttAfter]] = [clocks[index], await clock()];
    const allowed = CLOCK_SLACK_MS + (rttBefore + rttAfter) / 2;
    assert.ok(Math.abs(after - before) < allowed, `the clock jumped by ${after - before} ms`);
  }
}

describe("a restart keeps events, State, the host and the clock", { concurrency: true }, () => {
  for (const clients of CLIENTS) {
    for (const [kind, seat] of Object.entries(SEATINGS)) {
      test(`for the ${kind} client of ${clients.name}`, (t) =>
        playThroughRestart(t, clients, seat));
    }
  }
});
