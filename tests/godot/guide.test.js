// The manual's GDScript examples, as they are written, in an empty project with the addon's zip.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { examples, manual } from "../../clients/js/test/support/manual.js";
import { OPEN, OPERATOR, sign } from "../../clients/js/test/support/tickets.js";
import { until } from "../../clients/js/test/support/world.js";
import { startHub } from "../web/support/hub.js";
import { PROJECT, complaints, spawnEngine } from "./support/engine.js";
import { each, met, party } from "./support/party.js";

const guide = manual("docs/guides/godot.md");
const reference = manual("docs/reference/godot.md");

function blockAfter(words, page) {
  assert.ok(page.includes(words), words);
  return /```\w+\n(.*?)```/s.exec(page.slice(page.indexOf(words)))[1];
}

/** The GDScript example that has these words, on a page that is about both clients. */
function shared(page, words) {
  const code = examples(`docs/reference/${page}.md`, "gdscript").find((it) => it.includes(words));
  assert.ok(code, `${page}.md has no example with ${words}`);
  return code;
}

/** The code that a diff starts from, and the code that it leaves. */
const sides = (diff) =>
  [/^\+.*\n/gm, /^-.*\n/gm].map((other) => diff.replace(other, "").replace(/^[-+ ]/gm, ""));

const NOTE_BLINKS = `vars.blinks = load("res://blinks.gd").new()
get_parent().add_child(vars.blinks)`;
// A blink is brief, so this looks in every frame, before the tween has had its first step.
const BLINKS = `extends Node
var seen := {}
func _process(_delta):
  for square in get_tree().current_scene.get_children():
    if square.modulate.a < 1: seen[square.name] = true
`;
const PRESS_SPACE = `var key := InputEventKey.new()
key.keycode = KEY_SPACE
key.pressed = true
Input.parse_input_event(key)`;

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
  const [, added] = sides(blockAfter("## From ENet", reference));
  const files = { "project.godot": "", "blinks.gd": BLINKS, "lobby.gd": `extends Node\n${added}` };
  files["ticks.gd"] = `extends Node\n${blockAfter("## Ticks", reference)}`;
  for (const name of ["player.gd", "player.tscn", "main.gd", "main.tscn"]) {
    files[name] = blockAfter(`as \`${name}\`:`, guide);
  }
  files["lag.gd"] = files["main.gd"].replace(...sides(blockAfter("Try it with lag", guide)));
  files["lag.tscn"] = files["main.tscn"].replace("main.gd", "lag.gd");
  files["scores.gd"] = `extends Node\nvar scores\n${blockAfter("Two peer ids", reference)}`;
  for (const [name, code] of Object.entries(files)) writeFileSync(join(project, name), local(code));
  const importing = spawnEngine(["--import"], {}, project);
  assert.deepEqual([await importing.ended, complaints(importing.output())], [0, []]);

  await t.test("two players move and blink, one with lag, and one plays on alone", async () => {
    const scenes = ["res://main.tscn", "res://lag.tscn"];
    const both = await each(scenes, (scene) => table.godot({ project, scene }));
    both[1].expectError(/bad_link/);
    await each(both, (godot) => godot.until("scene.get_child_count()", 2));
    await each(both, (godot) => godot.run('Input.action_press("ui_down")'));
    const moved = "scene.get_children().all(func(square): return square.position.y > 200)";
    await each(both, (godot) => godot.until(moved));
    await each(both, (godot) => godot.run(NOTE_BLINKS));
    await each(both, (godot) => godot.run(PRESS_SPACE));
    await each(both, (godot) => godot.until("vars.blinks.seen.size()", 2));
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

  await t.test("a table by peer id follows a change of host", async () => {
    const code = `var table = load("res://scores.gd").new()
table.scores = {1: "old", 3: "new", 4: "other"}
table._on_host_changed(2, 3)
table.queue_free()
return table.scores`;
    assert.deepEqual(await guest.run(code), { 1: "new", 2: "old", 4: "other" });
  });

  const run = (code, ending) =>
    guest.run(`${local(code).replaceAll("\t", "  ").replaceAll("client", "own")}\n${ending}`);
  await t.test("the rooms example prints what it says", async () => {
    await run(shared("rooms", "event_received"), "await own.list()\nown.close()");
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
    assert.equal(await run(blockAfter("## While developing", reference), ending), true);
  });

  await t.test("the examples of worlds run", async () => {
    const code = shared("worlds", "cell_size") + shared("worlds", "teleport");
    const open = 'var client := RoomletClient.new()\nawait client.open("localhost", {game = "w"})';
    const ending = "return [own.room.name, multiplayer.is_server()]";
    assert.deepEqual(await run(`${open}\n${code}`, ending), ["cave", true]);
    await guest.run('OS.set_environment("TICKET", ticket)', { ticket: await sign(OPERATOR) });
    assert.deepEqual(await run(shared("worlds", "client.host"), ending), ["@keep", true]);
  });

  await t.test("the examples of the README and the zip's own make a server", async () => {
    const entered = "await peer.room_entered\nreturn multiplayer.is_server()";
    assert.equal(await run(examples("README.md", "gdscript")[0], entered), true);
    const packed = readFileSync(join(project, "addons/roomlet/README.md"), "utf8");
    assert.equal(await run(blockAfter("With a relay", packed), entered), true);
  });

  await t.test("the hub's examples log in, save and return", async (t) => {
    const hub = await startHub();
    t.after(hub.stop);
    await hub.admin("POST", "/worlds", { game: "isle", name: "@harbour", cellSize: 100 });
    const example = (words) => shared("hub", words).replace("http://localhost:6755", hub.url);
    const ending = `await own.update({})
own.close()
return [own.hub.account.name, error, vars.get("start")]`;
    for (const start of [null, [40, 60]]) {
      const note = "vars.start = own.room.return_position\n";
      const code = example("hub.restore") + example("return_to_room") + note;
      assert.deepEqual(await run(code, ending), ["Ada", null, start]);
    }
    for (const line of [/^Visit 1$/m, /^Visit 2$/m]) {
      await run(example("hub.save"), "");
      await until(() => line.test(guest.output()));
    }
  });
});
