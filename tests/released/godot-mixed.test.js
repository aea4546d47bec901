// A game's players do not all update at once, so each release's addon must play with today's.
import { test } from "node:test";
import { RELEASED, TODAY } from "./support/clients.js";
import { enter, startGodots } from "./support/godot-players.js";
import { relayFor } from "./support/servers.js";

const GAME = "res://tests/game/game.tscn";

for (const released of RELEASED) {
  for (const versions of [
    [released, TODAY, TODAY],
    [TODAY, released, TODAY],
  ]) {
    test(`addons ${released.name} and today play together, under ${versions[0].name}'s host`, async (t) => {
      const address = `127.0.0.1:${(await relayFor(t)).port}`;
      const started = versions.map((clients) => startGodots(t, clients, 1, GAME));
      const all = (await Promise.all(started)).flat();
      // An older addon cannot ask for ticks, but plays in a room that has them.
      const room = versions[0] === TODAY ? { tick_rate: 20 } : {};
      let code;
      for (const godot of all) {
        code = await enter(godot, address, "Player", { code, room });
        await godot.run("play()");
      }
      for (const godot of all) await godot.until("multiplayer.get_peers().size()", 2);
      // This is more than today's addon sends to a peer that does not answer its marks.
      const play = `
        scene.weigh.rpc(bytes("x".repeat(700_000)))
        scene.say.rpc("reliable")
        scene.routine = func(): scene.mutter.rpc("unreliable")`;
      for (const godot of all) await godot.run(play);
      for (const godot of all) await godot.until("scene.heard.size()", 6);

      // Each moves two nodes of each kind, so that their updates share datagrams.
      const addBodies = `
        vars.bodies = []
        vars.poses = []
        for index in 12:
          var body = Node2D.new() if index % 4 < 2 else Node3D.new()
          body.name = "Body%d" % index
          body.add_child(RoomletTransform.new(), true)
          body.set_multiplayer_authority(peers[index >> 2])
          scene.add_child(body)
          vars.bodies.append(body)
          if body is Node2D:
            vars.poses.append(Transform2D(1, Vector2(2, 3), 0, Vector2(index, 4)))
          else:
            vars.poses.append(Transform3D(Basis.from_euler(Vector3(1, 2, 3)), Vector3(index, 4, 5)))
          if body.is_multiplayer_authority():
            body.transform = vars.poses[index]`;
      for (const godot of all) await godot.run(addBodies, { peers: [1, all[1].id, all[2].id] });
      const isShown = "vars.bodies[index].transform.is_equal_approx(vars.poses[index])";
      for (const godot of all) await godot.until(`range(12).all(func(index): return ${isShown})`);
      if (!room.tick_rate) return;

      // A first update does not wait for a tick, but later ones do.
      await all[0].run('await peer.tick\nscene.say.rpc("on a tick")');
      await all[1].until('"on a tick" in scene.texts()');
      const move = `
        for index in 12:
          vars.poses[index].origin.x += 1
          if vars.bodies[index].is_multiplayer_authority():
            vars.bodies[index].transform = vars.poses[index]`;
      for (const godot of all) await godot.run(move);
      for (const godot of all) await godot.until(`range(12).all(func(index): return ${isShown})`);
    });
  }
}
