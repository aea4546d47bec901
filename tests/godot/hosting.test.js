// RoomletPeer.create and join. What runs over ENet too expects what ENet does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { refusal } from "../../clients/js/test/support/world.js";
import { ARENA, GAME, each, met, party } from "./support/party.js";

const SET = "multiplayer.multiplayer_peer =";
const NEW_ENET = 'var it := ENetMultiplayerPeer.new(); it.set_bind_ip("127.0.0.1")';

/** GDScript that hosts or joins, and how a test learns where to join. */
function lines(table, options = '{game = "test"}', via = table.relay) {
  if (table.transport === "enet") {
    return {
      host: () => `if true:\n  ${NEW_ENET}; it.create_server(0); ${SET} it`,
      join: (port) => `if true:\n  ${NEW_ENET}; it.create_client("127.0.0.1", ${port}); ${SET} it`,
      place: (godot) => godot.get("multiplayer.multiplayer_peer.host.get_local_port()"),
    };
  }
  const address = JSON.stringify(table.address(via));
  return {
    host: (room = "{}") => `${SET} RoomletPeer.create(${address}, ${options}, ${room})`,
    join: (code, room = "{}") =>
      `${SET} RoomletPeer.join(${address}, "${code}", ${options}, ${room})`,
    place: (godot) => godot.get("peer.room.code if peer.room else await peer.room_entered"),
  };
}

for (const transport of ["enet", "tcp"]) {
  test(`a peer hosts or joins at once, and can be replaced or cancelled (${transport})`, async (t) => {
    const table = await party(t, transport);
    const { host, join, place } = lines(table);
    const [ada, bob] = await table.godots(2, { scene: GAME });
    const status =
      "return [multiplayer.multiplayer_peer.get_connection_status(), multiplayer.is_server()]";
    assert.deepEqual(await ada.run(`scene.spawns = true\n${host()}\n${status}`), [2, true]);
    await place(ada);
    // A second game, by a double click. What it spawns at once reaches those who come later.
    await ada.run(`${host()}\n${host()}\nscene.begin()`);
    const where = await place(ada);

    await bob.run(`${join(where)}\n${SET} null\nawait frames(2)`);
    assert.deepEqual(await bob.run(`${join(where)}\n${join(where)}\n${status}`), [1, false]);
    await met([ada, bob]);
    await bob.until('scene.get_node("Avatars").get_child_count()', 2);
    const id = await bob.get("multiplayer.get_unique_id()");
    assert.deepEqual(await each([ada, bob], (godot) => godot.get("scene.signals")), [
      [`peer_connected ${id}`],
      ["connected_to_server", "peer_connected 1"],
    ]);

    await ada.run(`scene.spawns = false\n${host()}`);
    await bob.until("scene.signals[-1]", "server_disconnected");
    assert.deepEqual(await ada.get("scene.signals"), [`peer_connected ${id}`]);
  });
}

test("a replaced peer leaves its room, though the game still refers to it", async (t) => {
  const table = await party(t, "tcp");
  const { host, join, place } = lines(table);
  const [ada, bob] = await table.godots(2, { scene: GAME });
  await ada.run(host());
  const code = await place(ada);
  await bob.run(`${join(code)}\nvars.cancelled = peer\n${join(code)}\nvars.played = peer`);
  await met([ada, bob]);
  await bob.run(`${SET} null`);
  await ada.until("peer.room.player_count", 1);
  const errors = "[outcome(vars.cancelled.error), outcome(vars.played.error)]";
  assert.deepEqual(await bob.get(errors), ["left", "left"]);
});

test("a failure comes by Godot's signal, with its cause", async (t) => {
  const table = await party(t, "tcp");
  const [godot, down] = [await table.godot({ scene: GAME }), await table.proxy()];
  down.stop();
  godot.expectError(/could not host/);
  godot.expectError(/could not join/);
  for (const [line, signal, code] of [
    [lines(table).join("ABCDEF"), "connection_failed", "room_not_found"],
    [lines(table, "{}").join("ABCDEF"), "connection_failed", "bad_field"],
    [lines(table, "{colour = 1}").join("ABCDEF"), "connection_failed", "bad_field"],
    [lines(table, undefined, down).host(), "server_disconnected", "connect_failed"],
    [lines(table).host("{max_players = -1}"), "server_disconnected", "bad_field"],
  ]) {
    await godot.run(`scene.signals = []\n${line}`);
    await godot.until("scene.signals", [signal]);
    assert.equal(await godot.get("peer.error.code"), code);
  }
});

test("a hosted room is private, takes its options, and ends with its peer", async (t) => {
  const table = await party(t, "ws");
  const { host, join, place } = lines(table);
  const [ada, bob] = await table.godots(2, { scene: GAME });
  await ada.run(`${host('{password = "fig"}')}\nmultiplayer.refuse_new_connections = true`);
  const code = await place(ada);
  await ada.until("peer.room.locked");
  await ada.run("multiplayer.refuse_new_connections = false");
  await ada.until("peer.room.locked", false);
  assert.deepEqual((await (await table.player()).list()).rooms, []);
  await bob.run(join(code, '{password = "fig"}'));
  await met([ada, bob]);

  await ada.run("vars.client = peer.room.client\npeer.close()");
  await bob.until("outcome(peer.error)", "host_left");
  await ada.until("client.is_open()", false);
  await assert.rejects((await table.player()).join(code), refusal("room_not_found"));

  // Each of these is cancelled a frame later on its way in.
  const public_ = host("{private = false}");
  await ada.run(`for n in 8:\n  ${public_}\n  await frames(n)\n${public_}`);
  await place(ada);
  await ada.run("while (await peer.room.client.list()).rooms.size() != 1: pass");
});

test("a world's nodes, spawned before there is a room, outlive a hand-over", async (t) => {
  const table = await party(t, "tcp");
  const { host, join, place } = lines(table);
  const [ada, bob] = await table.godots(2, { scene: ARENA });
  await ada.run(`${host("{host_migration = true}")}\nscene.begin()`);
  await bob.run(join(await place(ada)));
  await each([ada, bob], (godot) => godot.until("scene.world.nodes_of(1).size()", 1));
  const [a, b] = await each([ada, bob], (godot) => godot.get("peer.room.me"));
  await ada.run("await peer.room.hand_over(b)", { b });
  await each([ada, bob], (godot) => godot.until("scene.world.nodes_of(a).size()", 1, { a }));
});

test("with hold_ms, a vanished player is soon gone, and a quiet one stays", async (t) => {
  const table = await party(t, "tcp", ["--seat-hold", "10m"]);
  const via = await table.proxy();
  const [ada, bob] = await table.godots(2, { scene: GAME });
  const options = '{game = "test", hold_ms = 1900}';
  // With this grace, only the hold calls for pings more often than every 2 s.
  await ada.run(lines(table, options).host("{host_grace_ms = 60_000}"));
  await bob.run(lines(table, options, via).join(await lines(table).place(ada)));
  await met([ada, bob]);
  via.refusing = true;
  via.blackhole();
  await ada.until("multiplayer.get_peers()", []);
  await bob.until("outcome(peer.error)", "expired");
  assert.equal(await ada.get("peer.error"), null);
});
