// The examples of docs/godot.md, as they are written, in an empty project with the addon's zip.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { manual } from "../../clients/js/test/support/manual.js";
import { OPEN, OPERATOR, sign } from "../../clients/js/test/support/tickets.js";
import { until } from "../../clients/js/test/support/world.js";
import { startHub } from "../web/support/hub.js";
import { PROJECT, complaints, spawnEngine } from "./support/engine.js";
import { each, met, party } from "./support/party.js";

const guide = manual("docs/godot.md");
const blockAfter = (words, page = guide) =>
  /```\w+\n(.*?)```/s.exec(page.slice(page.indexOf(words)))[1];

test("the guide's examples work in an empty project, from the addon's zip", async (t) => {
  const table = await party(t, "tcp", OPEN);
  const local = (code) => code.replaceAll('"localhost"', `"localhost:${table.relay.port}"`);
  const project = mkdtempSync(join(tmpdir(), "roomlet-guide-"));
  process.once("exit", () => rmSync(project, { recursive: true }));
  const zip = String(execFileSync(join(PROJECT, "../../scripts/pack-addon"), [project])).trim();
  execFileSync("python3", ["-m", "zipfile", "--extract", zip, project]);
  for (const name of ["LICENSE-MIT", "LICENSE-APACHE"]) {
    assert.ok(existsSync(join(project, "addons/roomlet", name)), name);
  }
  cpSync(join(PROJECT, "tests/support"), join(project, "tests/support"), { recursive: true });
  const added = blockAfter("## From ENet")
    .replace(/^-.*\n/gm, "")
    .replace(/^[+ ]/gm, "");
  const files = { "project.godot": "", "lobby.gd": `extends Node\n${added}` };
  files["ticks.gd"] = `extends Node\n${blockAfter("## Ticks")}`;
  for (const name of ["player.gd", "player.tscn", "main.gd", "main.tscn"]) {
    files[name] = blockAfter(`\n\`${name}\``);
  }
  for (const [name, code] of Object.entries(files)) writeFileSync(join(project, name), local(code));
  const importing = spawnEngine(["--import"], {}, project);
  assert.deepEqual([await importing.ended, complaints(importing.output())], [0, []]);

  await t.test("two players move, and one plays on alone", async () => {
    const both = await table.godots(2, { project, scene: "res://main.tscn" });
    await each(both, (godot) => godot.until("scene.get_child_count()", 2));
    await each(both, (godot) => godot.run('Input.action_press("ui_down")'));
    const moved = "scene.get_children().all(func(square): return square.position.y > 200)";
    await each(both, (godot) => godot.until(moved));
    if (await both[1].get("multiplayer.is_server()")) both.reverse();
    await both[0].quit();
    await both[1].until("[scene.get_child_count(), multiplayer.is_server()]", [1, true]);
  });

  const [host, guest] = await table.godots(2, { project });
  await t.test("an ENet game's changed lines host and join", async () => {
    const addLobby =
      'vars.lobby = load("res://lobby.gd").new()\nget_parent().add_child(vars.lobby)';
    await each([host, guest], (godot) => godot.run(addLobby));
    await host.run("vars.lobby.host()");
    const told = () => /^Tell your friends: (.+)$/m.exec(host.output());
    await until(told);
    await guest.run("vars.lobby.join(code)", { code: told()[1] });
    await met([host, guest]);
  });

  const run = (code, ending) =>
    guest.run(`${local(code).replaceAll("\t", "  ").replaceAll("client", "own")}\n${ending}`);
  await t.test("the rooms example prints what it says", async () => {
    await run(blockAfter("## Rooms"), "await own.list()\nown.close()");
    await until(() => /^Ada: hello$/m.test(guest.output()));
  });

  await t.test("the example of ticks prints them", async () => {
    await host.run('vars.ticks = load("res://ticks.gd").new()\nget_parent().add_child(vars.ticks)');
    await until(() => /^Tick \d+$/m.test(host.output()));
    await host.run("multiplayer.multiplayer_peer = null");
  });

  await t.test("the example of a bad link hosts a room", async () => {
    guest.expectError(/bad_link/);
    const ending =
      "await multiplayer.multiplayer_peer.room_entered\nreturn multiplayer.is_server()";
    assert.equal(await run(blockAfter("### A bad link"), ending), true);
  });

  await t.test("the examples of worlds run", async () => {
    const code = `${blockAfter("### Positions and views")}${blockAfter("### Teleporting")}`;
    const open = 'var client := RoomletClient.new()\nawait client.open("localhost", {game = "w"})';
    const ending = "return [own.room.name, multiplayer.is_server()]";
    assert.deepEqual(await run(`${open}\n${code}`, ending), ["cave", true]);
    await guest.run('OS.set_environment("TICKET", ticket)', { ticket: await sign(OPERATOR) });
    assert.deepEqual(await run(blockAfter("### A dedicated server"), ending), ["@keep", true]);
  });

  await t.test("the examples of the README and the zip's own make a server", async () => {
    const entered = "await peer.room_entered\nreturn multiplayer.is_server()";
    assert.equal(await run(blockAfter("In Godot 4", manual("README.md")), entered), true);
    const packed = readFileSync(join(project, "addons/roomlet/README.md"), "utf8");
    assert.equal(await run(blockAfter("With a relay", packed), entered), true);
  });

  await t.test("the hub's examples log in, save and return", async (t) => {
    const hub = await startHub();
    t.after(hub.stop);
    await hub.admin("POST", "/worlds", { game: "isle", name: "@harbour", cellSize: 100 });
    const example = (words) => blockAfter(words).replace("http://localhost:6755", hub.url);
    const ending = `await own.update({})
own.close()
return [own.hub.account.name, error, vars.get("start")]`;
    for (const start of [null, [40, 60]]) {
      const note = "vars.start = own.room.return_position\n";
      const code = example("### Accounts") + example("### Returning") + note;
      assert.deepEqual(await run(code, ending), ["Ada", null, start]);
    }
    for (const line of [/^Visit 1$/m, /^Visit 2$/m]) {
      await run(example("## The hub"), "");
      await until(() => line.test(guest.output()));
    }
  });
});
