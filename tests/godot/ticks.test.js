import assert from "node:assert/strict";
import { test } from "node:test";
import * as wire from "../../clients/js/src/wire.js";
import { serverTicket } from "../../clients/js/test/support/serving.js";
import { OPEN } from "../../clients/js/test/support/tickets.js";
import { record, text, until } from "../../clients/js/test/support/world.js";
import { GAME, met, party } from "./support/party.js";
import { startUdpProxy, tap } from "./support/udp-proxy.js";

const { ACK, CONTROL, DELETE, EVENT, FIRST_RESERVED, PERIODIC, STATE, UNRELIABLE } = wire;
const [HEADER_BYTES, MAC_BYTES] = [20, 12];

const framesOf = (bytes) => [...new wire.Reader().read(bytes)];
const uploaded = (proxy) => framesOf(Buffer.concat(proxy.uploads));
const modesOf = (frames, words) =>
  frames.filter(({ body }) => text(body).includes(words)).map(({ mode }) => mode);

/** A Godot behind a proxy, in a room that ticks. */
async function setUp(t, options) {
  const table = await party(t, "tcp");
  const proxy = await table.proxy();
  const godot = await table.godot({ scene: GAME });
  const udp = options?.udp && (await startUdpProxy(t, proxy));
  await table.play(godot, { via: proxy, udp: false, room: { tick_rate: 20 }, ...options });
  return { table, proxy, godot, udp };
}

test("a tick runs in the nearest frame, ahead of the relay's or for a server behind it", async (t) => {
  const godot = await (await party(t, "tcp")).godot();
  // Tick n is due at 100 n + 7 ms. Each frame has its time, and that of a trip one way.
  const ticks = (frames, isServer = false) =>
    godot.run(
      `
      var schedule = load("res://addons/roomlet/internal/tick_schedule.gd").new(10, 7000, isServer)
      var ran := []
      for frame in all:
        if schedule.advance(frame[0], frame[1]):
          ran.append("%d at %d" % [schedule.number, frame[0]])
      return ran`,
      { all: frames, isServer },
    );
  const frames = (from, to, oneWay) =>
    Array.from({ length: (to - from) / 10 + 1 }, (_, at) => [from + 10 * at, oneWay]);
  assert.deepEqual(await ticks(frames(1010, 1220, 0)), ["11 at 1110", "12 at 1210"]);
  assert.deepEqual(await ticks(frames(1010, 1220, 24)), ["11 at 1080", "12 at 1180"]);
  assert.deepEqual(await ticks(frames(1060, 1260, 30), true), ["11 at 1150", "12 at 1250"]);
  const stall = [...frames(1010, 1050, 0), ...frames(1520, 1620, 0)];
  assert.deepEqual(await ticks(stall), ["15 at 1520", "16 at 1610"]);
  const quickerTrip = [...frames(1010, 1080, 24), ...frames(1090, 1210, 0)];
  assert.deepEqual(await ticks(quickerTrip), ["11 at 1080", "12 at 1210"]);
});

test("what a tick sends is marked and leaves at once in one write, and nothing else is", async (t) => {
  const { table, proxy, godot } = await setUp(t);
  const mate = await table.godot({ scene: GAME });
  await table.play(mate);
  await met([godot, mate]);
  const tick = `
    scene.routine = func(): scene.mutter.rpc("between")
    # This comes straight after the tick, and before any deferred call.
    var note := func(): vars.get_or_add("is_unsent", client._session._link.has_unsent())
    get_tree().process_frame.connect(note)
    await peer.tick
    room.send(bytes("event"))
    room.send(bytes("lossy"), {to = "all", reliable = false})
    room.set_state(1, bytes("state"), Vector2.ONE)
    room.delete_state(2)
    room._match_channel.send(room._match_channel.REQUEST, {}, mate)
    scene.say.rpc("call")
    client._session._unacked_frames += 1
    vars.erase("is_unsent")
    await until(func(): return "is_unsent" in vars)
    get_tree().process_frame.disconnect(note)
    return vars.is_unsent`;
  assert.equal(await godot.run(tick, { mate: mate.id }), false);
  await mate.until('"call" in scene.texts()');
  const write = framesOf(proxy.uploads.find((chunk) => chunk.includes("event")));
  const start = write.findIndex(({ body }) => text(body) === "event");
  const end = write.findIndex(({ kind }, at) => at > start && kind === ACK);
  assert.deepEqual(
    write.slice(start, start + 5).map(({ kind, mode }) => [kind, mode]),
    [
      [EVENT, PERIODIC],
      [UNRELIABLE, PERIODIC + 1],
      [STATE, PERIODIC + 2],
      [DELETE, PERIODIC],
      [EVENT, 2],
    ],
  );
  assert.deepEqual(modesOf(write.slice(start, end + 1), "call"), [PERIODIC + 2]);
  await until(() => modesOf(uploaded(proxy), "between").length > 10);
  assert.deepEqual(new Set(modesOf(uploaded(proxy), "between")), new Set([2]));

  // The relay does not acknowledge this one, so the resume sends it again.
  proxy.onUpload = (chunk) => chunk.includes("again") && ((proxy.onUpload = () => {}), proxy.cut());
  await godot.run('await room.tick\nroom.send(bytes("again"))');
  const copies = () => proxy.uploads.filter((chunk) => chunk.includes("again")).flatMap(framesOf);
  await until(() => modesOf(copies(), "again").length === 2);
  assert.deepEqual(modesOf(copies(), "again"), [PERIODIC, 0]);
});

test("a tick's datagram is marked, and the repeat of its State is plain", async (t) => {
  const { proxy, godot, udp } = await setUp(t, { udp: true });
  const { up } = tap(udp);
  const carried = () => up.flatMap((each) => framesOf(each.subarray(HEADER_BYTES, -MAC_BYTES)));
  await godot.until("client.uses_udp()");
  await godot.run('await room.tick\nroom.set_state(1, bytes("quiet"))');
  await until(() => modesOf([...carried(), ...uploaded(proxy)], "quiet").length === 2);
  assert.deepEqual(modesOf([...carried(), ...uploaded(proxy)], "quiet"), [PERIODIC, 0]);

  // A request sends the repeats ahead of it.
  await godot.run(`
    await room.tick
    room.set_state(1, bytes("hurried"))
    await room.update_player({name = "Ada"})`);
  assert.deepEqual(modesOf(uploaded(proxy), "hurried"), [0]);
  assert.ok(uploaded(proxy).every(({ kind, mode }) => kind !== CONTROL || mode === 0));
});

test("a transform sends on ticks up to its own rate, and by itself if they are too slow", async (t) => {
  const { proxy, godot } = await setUp(t);
  await godot.run(`
    var body := Node2D.new()
    vars.transform = RoomletTransform.new()
    vars.transform.updates_per_second = 5
    body.add_child(vars.transform)
    scene.add_child(body)
    scene.routine = func(): body.position.x += 1
    await frames(2)
    room.tick.connect(func(number): room.send(bytes(str(number)), {channel = 7}))`);
  const isUpdate = ({ kind, channel }) => kind === STATE && channel === FIRST_RESERVED;
  const updates = () => uploaded(proxy).filter(isUpdate);
  await until(() => updates().length >= 6);
  // The first update does not wait for a tick. After each of the others comes its tick's number.
  const sent = uploaded(proxy).filter((frame) => isUpdate(frame) || frame.channel === 7);
  const fifths = sent
    .filter((frame, at) => at > 1 && isUpdate(sent[at - 1]) && frame.kind === EVENT)
    .map(({ body }) => Math.floor(Number(text(body)) / 4));
  assert.ok(fifths.length >= 2 && new Set(fifths).size === fifths.length, String(fifths));
  assert.ok(updates().every(({ mode }, at) => at === 0 || mode === PERIODIC));

  await godot.run("vars.transform.updates_per_second = 30");
  await until(() => updates().at(-1).mode === 0);
});

test("a match's server steps through every tick and marks nothing, also on an older relay", async (t) => {
  const table = await party(t, "tcp", OPEN);
  const proxy = await table.proxy();
  const server = await table.godot({ fps: 30 });
  const serve = `
    vars.server = RoomletServer.new()
    get_tree().root.add_child(vars.server)
    var modes = {duel = {scene = load("res://tests/game/duel.tscn"), tick_rate = 100}}
    return outcome(await vars.server.serve(address, {game = "test", ticket = ticket, modes = modes}))`;
  const values = { address: table.address(proxy), ticket: await serverTicket() };
  assert.equal(await server.run(serve, values), "ok");

  async function play(rate) {
    const room = await (await table.player()).create({ mode: "duel" });
    assert.equal(room.tickRate, rate);
    const heard = record(room, "eventReceived");
    const tick = `
      var served = vars.server.get_node(code)
      var its_room = served.room
      served.on_tick(func(seconds, count, number):
        its_room.send(JSON.stringify(["step", seconds, count, number]).to_utf8_buffer()))`;
    await server.run(tick, { code: room.code });
    const steps = () => heard.map(([, said]) => JSON.parse(said));
    // At 30 frames a second, only catching up gives ten numbers in a row.
    await until(() => steps().some((step, at, all) => all[at + 9]?.[3] === step[3] + 9));
    assert.ok(steps().every(([, seconds, count], at) => seconds === 0.01 && count === at + 1));
  }
  await play(100);
  const writes = proxy.uploads.filter((chunk) => chunk.includes("step"));
  assert.deepEqual(new Set(modesOf(writes.flatMap(framesOf), "step")), new Set([0]));

  // An older relay knows nothing of the mode's rate.
  await server.run(`
    var link = vars.server._links._links.values()[0]
    await link._ask("op_serve", {mode = "duel"})`);
  await play(null);
});
