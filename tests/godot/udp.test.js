import assert from "node:assert/strict";
import { test } from "node:test";
import { record, text, until } from "../../clients/js/test/support/world.js";
import { addMate, seeDatagrams } from "./support/datagrams.js";
import { party } from "./support/party.js";
import { hasFrames, startUdpProxy } from "./support/udp-proxy.js";

/** A Godot whose datagrams the test controls, in a room with a JavaScript player. */
async function setUp(t, options) {
  const table = await party(t, "tcp");
  const proxy = await table.proxy();
  const udp = await startUdpProxy(t, proxy);
  const godot = await table.godot();
  await table.enter(godot, { via: proxy, ...options });
  return { ...(await addMate(table, godot)), proxy, udp };
}

test("the last value of State arrives each way though its datagram is lost", async (t) => {
  const link = await setUp(t);
  await seeDatagrams(link);
  const lost = new Set();
  for (const way of ["up", "down"]) {
    link.udp[way] = (datagram, send) => (datagram.includes("last") ? lost.add(way) : send());
  }
  link.mate.setState(1, "last");
  await link.write("last");
  await Promise.all([link.mateHas("last"), link.godotHas("last")]);
  assert.deepEqual([...lost].sort(), ["down", "up"]);
});

test("a late datagram never overwrites a newer value", async (t) => {
  const link = await setUp(t);
  await seeDatagrams(link);
  const heard = record(link.mate, "stateChanged");
  const late = [];
  // Everything is kept back, so that no newer datagram gives the late ones away.
  link.udp.up = link.udp.down = (datagram, send) => late.push(send);
  link.mate.setState(1, "old");
  await link.write("old");
  await Promise.all([link.mateHas("old"), link.godotHas("old")]);
  const large = "new".padEnd(2000);
  link.mate.setState(1, large);
  await link.write(large);
  await Promise.all([link.mateHas(large), link.godotHas(large)]);
  for (const send of late) send();
  await seeDatagrams(link);
  await Promise.all([link.mateHas("moving"), link.godotHas("moving")]);
  for (const values of [heard.map(([, , value]) => value), await link.godot.get("vars.values")]) {
    assert.ok(values.lastIndexOf("old") < values.indexOf(large));
  }
});

test("State passes a stream that has stalled, and the stream's older value is ignored", async (t) => {
  const link = await setUp(t);
  await seeDatagrams(link);
  await link.godot.run(
    "room.event_received.connect(func(_bytes, _from, _channel): vars.caught_up = true)",
  );
  const release = link.proxy.holdDownstream();
  const large = "old".padEnd(2000);
  link.mate.setState(1, large);
  link.mate.send("after");
  // By its answer the relay has written both.
  await link.client.list();
  link.mate.setState(1, "new");
  await link.godotHas("new");
  release();
  await link.godot.until('vars.has("caught_up")');
  assert.ok(!(await link.godot.get("vars.values")).includes(large));
});

test("blocked UDP falls back to the stream, and a changed port is followed", async (t) => {
  const link = await setUp(t);
  await seeDatagrams(link);
  link.udp.up = link.udp.down = () => {};
  await link.godot.until("client.uses_udp()", false);
  const events = record(link.mate, "eventReceived");
  await link.godot.run('room.send("boom".to_utf8_buffer(), {reliable = false})');
  await until(() => events.length === 1);
  link.udp.rebind();
  await seeDatagrams(link);
});

test("State that went in a lost datagram is not lost by leaving or by a cut", async (t) => {
  const link = await setUp(t, { room: { host_migration: true } });
  await seeDatagrams(link);
  link.udp.up = (datagram, send) => hasFrames(datagram) || send();
  await link.write("before the cut");
  link.proxy.cut();
  await link.mateHas("before the cut");
  await link.godot.until("client.uses_udp()");
  await link.godot.run('room.set_room_state(2, "score".to_utf8_buffer())\nawait room.leave()');
  await until(() => link.mate.isHost);
  assert.equal(text(link.mate.state.get(2)), "score");
});

test("with udp off no datagram is sent", async (t) => {
  const link = await setUp(t, { udp: false });
  let datagrams = 0;
  link.udp.up = () => datagrams++;
  await link.godot.run("await get_tree().create_timer(0.6).timeout");
  await link.write("here");
  await link.mateHas("here");
  assert.equal(datagrams, 0);
});

test("datagrams that come in one frame with the stream keep their places in it", async (t) => {
  const link = await setUp(t);
  await seeDatagrams(link);
  await link.godot.run(`
    vars.events = []
    room.event_received.connect(func(body, _from, _channel): vars.events.append(body.size()))`);
  let datagrams = 0;
  link.udp.down = (datagram, send) => ((datagrams += datagram.includes("!")), send());
  link.godot.freeze();
  for (const [size, reliable] of [
    [1, true],
    [2, false],
    [2000, false],
    [3, true],
    [4, false],
  ]) {
    const before = datagrams;
    link.mate.send("!".repeat(size), { reliable });
    await link.client.list();
    await until(() => reliable || size > 1200 || datagrams > before);
  }
  link.godot.thaw();
  await link.godot.until("vars.events", [1, 2, 2000, 3, 4]);
});

test("what follows a large unreliable event in one frame takes the stream too", async (t) => {
  const link = await setUp(t);
  await seeDatagrams(link);
  const events = record(link.mate, "eventReceived");
  const carried = [];
  link.udp.up = (datagram, send) => (datagram.includes("small") ? carried.push(datagram) : send());
  await link.godot.run(`
    room.send(bytes("x".repeat(2000)), {reliable = false})
    room.send(bytes("small event"), {reliable = false})
    room.set_state(1, bytes("small value"))`);
  await link.mateHas("small value");
  assert.deepEqual(carried, []);
  assert.equal(events[1][1], "small event");
  await seeDatagrams(link);
});

test("a datagram's frames are bundled only where one owner's reserved keys follow each other", async (t) => {
  const godot = await (await party(t, "tcp")).godot();
  const [STATE, UNRELIABLE, OF_ROOM, PLACED, KEY] = [5, 4, 1, 2, 0xf000];
  const frames = [
    [STATE, 0, KEY, 2, "a"],
    [STATE, 0, KEY + 7, 2, "b"],
    [STATE, 0, 7, 2, "c"],
    [STATE, 0, KEY, 2, "d"],
    [STATE, 0, KEY, 3, "e"],
    [STATE, 0, KEY + 1, 3, "ff"],
    [STATE, OF_ROOM, KEY + 2, 3, "gg"],
    [UNRELIABLE, OF_ROOM, KEY + 3, 3, "hh"],
    [STATE, PLACED, KEY, 3, "\0\0\0@\0\0\0\0i"],
    [STATE, PLACED, KEY + 1, 3, "\0\0@@\0\0\0\0j"],
    [STATE, PLACED, KEY + 2, 3, "cut short"],
  ];
  const read = await godot.run(
    `
    var Wire = load("res://addons/roomlet/internal/wire.gd")
    var Reader = load("res://addons/roomlet/internal/frame_reader.gd")
    var datagram := PackedByteArray()
    for each in JSON.parse_string(frames):
      datagram += Wire.encode(each[0], each[1], each[2], each[3], each[4].hex_decode())
    return Reader.read_datagram(datagram.slice(0, -1), 0).map(func(bundle):
      return [bundle.position] + bundle.unbundle().map(func(frame):
        return "%x %s" % [frame.channel, frame.body.get_string_from_utf8()]))`,
    {
      frames: JSON.stringify(
        frames.map((frame) => frame.with(4, Buffer.from(frame[4]).toString("hex"))),
      ),
    },
  );
  assert.deepEqual(read, [
    [null, "f000 a", "f007 b"],
    [null, "7 c"],
    [null, "f000 d"],
    [null, "f000 e"],
    [null, "f001 ff"],
    [null, "f002 gg"],
    [null, "f003 hh"],
    [[3, 0], "f000 i", "f001 j"],
  ]);
});
