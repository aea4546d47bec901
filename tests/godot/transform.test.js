import assert from "node:assert/strict";
import { test } from "node:test";
import { testAll } from "./support/enet.js";
import { GAME, each, met, party, testBoth } from "./support/party.js";

test("a smoother plays between values, snaps over jumps, and ignores bad ones", async (t) => {
  const godot = await (await party(t, "tcp")).godot();
  const play = (pushes, times) =>
    godot.run(`
      var smoother := RoomletSmoother.new()
      smoother.snap_distance = 50
      for each in [${pushes}]:
        smoother.callv("push", each)
      return [${times}].map(smoother.sample).map(
        func(value): return value.origin if value is Transform3D or value is Transform2D else value)`);
  assert.deepEqual(await play("", [0]), [null]);
  assert.deepEqual(
    await play("[1000, 0], [1050, 10], [1100, 500]", [0, 1125, 1175, 1200, 9999]),
    [0, 5, 10, 500, 500],
  );
  assert.deepEqual(await play("[1000, 0], [1100, 10, true]", [1150, 1200]), [0, 10]);
  assert.deepEqual(
    await play("[1000, 0], [900, 7], [1050, NAN], [INF, 7], [1100, 10]", [1150, 9999]),
    [5, 10],
  );
  // After a rest, the move takes the last 100 ms and not the whole gap.
  assert.deepEqual(await play("[0, 0], [5000, 10]", [4000, 5050]), [0, 5]);
  assert.deepEqual(await play("[0, Vector2.ZERO], [100, Vector2(2, 4)]", [150]), [[1, 2]]);
  const flat = "Transform3D(Basis.from_scale(Vector3.ZERO), Vector3(2, 0, 0))";
  assert.deepEqual(await play(`[0, Transform3D()], [100, ${flat}]`, [150]), [[1, 0, 0]]);
  const flat2 = "Transform2D(Vector2.ZERO, Vector2.ZERO, Vector2(2, 0))";
  assert.deepEqual(await play(`[0, Transform2D()], [100, ${flat2}]`, [150]), [[1, 0]]);
});

test("a smoother flips what is mirrored while it moves, and still turns a mirror image", async (t) => {
  const godot = await (await party(t, "tcp")).godot();
  const isHalfway = (from, to, wanted) =>
    godot.run(`
      var smoother := RoomletSmoother.new()
      smoother.push(0, ${from})
      smoother.push(100, ${to})
      return smoother.sample(150).is_equal_approx(${wanted})`);
  const in2d = (scale, turn, x) => `Transform2D(${turn}, Vector2(${scale}), 0, Vector2(${x}, 0))`;
  const in3d = (scale, turn, x) =>
    `Transform3D(Basis(Vector3.UP, ${turn}) * Basis.from_scale(Vector3(${scale})), Vector3(${x}, 0, 0))`;
  for (const [pose, plain, ...mirrors] of [
    [in2d, "1, 1", "-1, 1", "2, -2", "-1, -1"],
    [in3d, "1, 1, 1", "-1, 1, 1", "2, -2, 2", "1, 1, -1", "-1, 1, -1", "-1, -1, -1"],
  ]) {
    for (const mirror of mirrors) {
      for (const poses of [
        [pose(plain, 0, 0), pose(mirror, 0.2, 2), pose(plain, 0, 1)],
        [pose(mirror, 0, 0), pose(plain, 0.2, 2), pose(mirror, 0, 1)],
        [pose(mirror, 0, 0), pose(mirror, 2, 2), pose(mirror, 1, 1)],
      ]) {
        assert.ok(await isHalfway(...poses), poses.join("\n"));
      }
    }
  }
  // No axis is near to reversed here, so only the handedness tells.
  const turned = [in2d("1, 1", 0, 0), in2d("-1, 1", 1.5, 2), in2d("1, 1", 0, 1)];
  assert.ok(await isHalfway(...turned));
  assert.ok(await isHalfway(...[0, 1, 0.5].map((turn) => in3d("0.01, 0.01, 0.01", turn, turn))));
});

test("a transform plays its updates as a smoother does", async (t) => {
  const godot = await (await party(t, "tcp")).godot();
  // Each is a time, an x, an angle and a count of jumps.
  const updates = `[
    [1000, 0, 0, 0], [1050, 1, 0.5, 0], [1100, 2, 1, 0], [1150, 3, 1, 1], [1200, 4, 4, 1],
    [1180, 9, 0, 1], [1225, NAN, 0, 1], [1250, 5, 4.5, 1], [1300, 50, 4, 1], [1700, 51, 5, 1]]`;
  for (const [type, pose] of [
    ["2d", "Transform2D(each[2], Vector2(each[1], 7))"],
    ["3d", "Transform3D(Basis(Vector3.ONE.normalized(), each[2]), Vector3(each[1], 7, 8))"],
  ]) {
    const differences = await godot.run(`
      var node := Node${type.toUpperCase()}.new()
      var track = load("res://addons/roomlet/internal/track_${type}.gd").new(node)
      var smoother := RoomletSmoother.new()
      track.snap_distance = 10
      smoother.snap_distance = 10
      var jumps = 0
      for each in ${updates.replaceAll("\n", "")}:
        node.transform = ${pose}
        track.add(track.encode(1, each[0], each[3]), 0, each[0])
        smoother.push(each[0], node.transform, each[3] != jumps)
        jumps = each[3]
      var differences := []
      # The frames that are left out make it catch up over two updates.
      for now in range(1000, 1300, 5) + range(1370, 1900, 5):
        track.play(now, 100, 0)
        if not node.transform.is_equal_approx(smoother.sample(now)):
          differences.append(now)
      node.free()
      return differences`);
    assert.deepEqual(differences, [], type);
  }
});

/** Gives a Godot `vars.body`, which `vars.sync` moves, and keeps each x that it has in `vars.path`. */
const addBody = (godot, type, authority, more = "") =>
  godot.run(
    `
    vars.body = ${type}.new()
    vars.body.name = "Body"
    vars.sync = RoomletTransform.new()
    vars.sync.updates_per_second = 4
    ${more}
    vars.body.add_child(vars.sync)
    vars.body.set_multiplayer_authority(authority)
    get_parent().add_child(vars.body)
    vars.path = []
    get_tree().process_frame.connect(func():
      if vars.body.position.x not in vars.path:
        vars.path.append(vars.body.position.x))`,
    { authority },
  );

const PEER = "multiplayer.multiplayer_peer = RoomletPeer.new(room)";

for (const [type, unit, turn] of [
  ["Node2D", 60, "rotation"],
  ["Node3D", 1, "rotation.y"],
]) {
  testBoth(
    `a ${type} moves smoothly, jumps, reaches a late joiner and changes hands`,
    async (table) => {
      const all = await table.godots(3);
      const [host, ada, late] = all;
      for (const godot of [host, ada]) await table.enter(godot);
      await each([host, ada], (godot) => addBody(godot, type, ada.id, PEER));
      /** Moves the body, and returns the places that the host showed on the way. */
      const move = async (x, more = "") => {
        const from = await host.run("vars.path = []; return vars.body.position.x");
        await ada.run(`vars.body.position.x = ${x * unit}; ${more}`);
        await host.until("vars.body.position.x", x * unit);
        return (await host.get("vars.path")).filter((each) => each !== from && each !== x * unit);
      };
      await move(1);
      // A busy machine can skip all the frames of one move, so there are several tries.
      let x = 1;
      let between = [];
      while (between.length < 2 && x < 10) between = await move(++x);
      assert.ok(
        between.length >= 2 && between.every((each) => each > (x - 1) * unit && each < x * unit),
        `${between}`,
      );
      assert.deepEqual(await move(20), []);
      assert.deepEqual(
        await move(21, `vars.sync.snap(); vars.body.${turn} = 1; vars.body.scale *= 2`),
        [],
      );

      await table.enter(late);
      await addBody(late, type, ada.id, PEER);
      const pose = `[vars.body.position.x, snappedf(vars.body.${turn}, 0.5), snappedf(vars.body.scale.y, 0.5)]`;
      await late.until(pose, [21 * unit, 1, 2]);
      assert.deepEqual((await late.get("vars.path")).filter(Boolean), [21 * unit]);

      await each(all, (godot) => godot.run("vars.body.set_multiplayer_authority(1)"));
      await host.run("vars.body.position.x = 7");
      await each(all, (godot) => godot.until(pose, [7, 1, 2]));
    },
  );
}

const SYNCHRONIZER = `
  sync = MultiplayerSynchronizer.new()
  sync.replication_config = SceneReplicationConfig.new()
  sync.replication_config.add_property(".:scale")`;

/** Gives a Godot a node of `type`, and lists in `vars[type]` each scale and angle that it shows. */
const addFlipper = (godot, type, transport) =>
  godot.run(`
  var body = ${type}.new()
  body.name = "${type}"
  var sync: Node
  ${transport === "enet" ? SYNCHRONIZER : "sync = RoomletTransform.new()"}
  sync.name = "Sync"
  body.add_child(sync)
  scene.add_child(body)
  vars.${type} = []
  get_tree().process_frame.connect(func():
    var angle = body.rotation.length() if body.rotation is Vector3 else body.rotation
    var pose = [body.scale.snappedf(0.01), roundi(rad_to_deg(angle))]
    if vars.${type}.slice(-1) != [pose]:
      vars.${type}.append(pose))`);

testAll("a node whose scale turns negative flips, with the same scale for all", async (table) => {
  const [host, viewer] = await table.godots(2, { scene: GAME });
  for (const godot of [host, viewer]) await table.play(godot);
  await met([host, viewer]);
  for (const [type, vector, scales] of [
    ["Node2D", "Vector2", "1,1 -1,1 1,1 1,-1 -1,1 -1,-1 1,1"],
    ["Node3D", "Vector3", "1,1,1 -1,1,1 1,1,1 1,-1,1 1,1,-1 -1,-1,-1 -1,1,-1 1,1,1"],
  ]) {
    for (const godot of [viewer, host]) await addFlipper(godot, type, table.transport);
    if (table.transport !== "enet") await viewer.until(`scene.get_node("${type}/Sync").in_view`);
    const shown = [];
    for (const scale of scales.split(" ")) {
      shown.push([scale.split(",").map(Number), 0]);
      await host.run(`scene.get_node("${type}").scale = ${vector}(${scale})`);
      await viewer.until(`vars.${type}`, shown);
    }
  }
});

test("a transform works in a room without a peer, and follows its host", async (t) => {
  const table = await party(t, "tcp");
  const both = await table.godots(2);
  for (const godot of both) await table.enter(godot);
  await each(both, (godot) =>
    addBody(godot, "Node2D", 1, 'vars.sync.room = room; watch(room, "state_changed")'),
  );
  await both[0].run("vars.body.position.x = 5");
  await both[1].until("vars.body.position.x", 5);
  await both[0].run("await room.hand_over(3)");
  await both[1].run("await client.list(); vars.body.position.x = 9");
  await both[0].until("vars.body.position.x", 9);
  assert.deepEqual(await both[0].get("[seen, room.players[3].state]"), [[], {}]);
});

test("transforms in one room stop, change hands and leave it one by one", async (t) => {
  const table = await party(t, "tcp");
  const both = await table.godots(2);
  const [host, ada] = both;
  for (const godot of both) {
    await table.enter(godot);
    await godot.run(`
      vars.bodies = []
      for index in 4:
        var body := Node2D.new()
        body.name = str(index)
        body.add_child(RoomletTransform.new(), true)
        body.get_child(0).room = room
        get_parent().add_child(body)
        vars.bodies.append(body)`);
  }
  const move = (x) => `for body in vars.bodies: body.position.x = ${x}`;
  const places = "vars.bodies.map(func(body): return body.position.x)";
  await host.run(move(1000));
  await ada.until(places, [1000, 1000, 1000, 1000]);
  await each(both, (godot) => godot.run(`vars.bodies[2].set_multiplayer_authority(${ada.id})`));
  await ada.run(`
    vars.bodies[0].get_child(0).set_process(false)
    vars.bodies[1].get_child(0).room = null
    vars.bodies[2].position.x = 3000`);
  await host.run(move(2000));
  await host.until(places, [2000, 2000, 3000, 2000]);
  await ada.until(places, [1000, 1000, 3000, 2000]);
  await ada.run(`
    vars.bodies[0].get_child(0).set_process(true)
    vars.bodies[1].get_child(0).room = room`);
  await ada.until(places, [2000, 2000, 3000, 2000]);
  await ada.run("await room.leave()");
  await ada.until("vars.bodies.any(func(body): return body.get_child(0).in_view)", false);
});

test("a transform waits for the room of a peer that is still opening it", async (t) => {
  const table = await party(t, "tcp");
  const godot = await table.godot();
  const host = `multiplayer.multiplayer_peer = RoomletPeer.create("${table.address()}", {game = "test"})`;
  await addBody(godot, "Node2D", 1, host);
  await godot.until("vars.sync.in_view");
});

test("a transform leaves its node alone offline, and needs a parent that has one", async (t) => {
  const godot = await (await party(t, "tcp")).godot();
  await addBody(godot, "Node3D", 5);
  assert.equal(
    await godot.run("vars.body.position.x = 3; await frames(3); return vars.body.position.x"),
    3,
  );
  godot.expectError(/must be a Node2D or a Node3D/);
  await godot.run("add_child(RoomletTransform.new()); await frames(2)");
});
