// What the tests of each kind of path share.
import assert from "node:assert/strict";
import { record, text, until } from "../../../clients/js/test/support/world.js";
import { until as eventually } from "../../web/support/browser.js";
import { hasFrames } from "./udp-proxy.js";

/** Adds a JavaScript player to the room that `godot` is in. The two trade State on key 1. */
export async function addMate(table, godot) {
  await godot.run(`
    vars.values = []
    vars.bodies = []
    room.event_received.connect(func(body, _from, _channel): vars.bodies.append(body))
    room.state_changed.connect(func(_key, bytes, _from): vars.values.append(bytes.get_string_from_utf8()))`);
  const client = await table.player();
  const mate = await client.join(table.code);
  const write = (value) => godot.run("room.set_state(1, value.to_utf8_buffer())", { value });
  const mateHas = (value) => until(() => text(mate.players.get(godot.id).state.get(1)) === value);
  const godotHas = (value) => godot.until("vars.values.slice(-1)", [value]);
  return { godot, client, mate, write, mateHas, godotHas };
}

/** Writes each way until a datagram has carried State each way. */
export async function seeDatagrams({ godot, mate, udp, write }) {
  const seen = new Set();
  for (const way of ["up", "down"]) {
    udp[way] = (datagram, send) => (hasFrames(datagram) && seen.add(way), send());
  }
  await godot.until("client.uses_udp()");
  const timer = setInterval(() => mate.setState(1, "moving"), 20);
  try {
    for (let tries = 0; seen.size < 2; tries++) {
      assert.ok(tries < 2000, `State went in datagrams only: ${[...seen]}`);
      await write("moving");
    }
  } finally {
    clearInterval(timer);
  }
  udp.clear();
}

/** Sends each body as an unreliable event each way, again and again until it has arrived. */
export async function trade({ godot, mate }, bodies) {
  const heard = record(mate, "eventReceived");
  const exchange = "room.send(bytes(body), {reliable = false})\nreturn bytes(body) in vars.bodies";
  for (const body of bodies) {
    await eventually(`${body.length} bytes have gone each way`, async () => {
      mate.send(body, { reliable: false });
      return (await godot.run(exchange, { body })) && heard.some(([, text]) => text === body);
    });
  }
}

/** The round trips, in ms, of ten unreliable events that `godot` sends itself through the relay. */
export const timeEchoes = (godot) =>
  godot.run(`
    var trips := []
    room.event_received.connect(
      func(body, _from, _channel): trips.append(Time.get_ticks_usec() - bytes_to_var(body)))
    while trips.size() < 10:
      room.send(var_to_bytes(Time.get_ticks_usec()), {to = "all", reliable = false})
      await frames()
    return trips.map(func(trip): return trip / 1000.0)`);
