import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PROJECT } from "./support/engine.js";
import { GAME, each, met, party } from "./support/party.js";
import { ADDON_SCRIPTS, makeProject } from "./support/project.js";

const source = ADDON_SCRIPTS.map((file) => readFileSync(join(PROJECT, file), "utf8")).join("\n");
const TYPE = /^\s*(?:(?:class|enum) (\w+)|const (\w+)[ :]*= *(?:\(\s*)?preload)/gm;
const types = [...source.matchAll(TYPE)].map((found) => found[1] ?? found[2]);

// A game's class wins wherever its name stands alone as a type, and often with no parse error.
test("each inner type that the addon uses by its own name starts with an underscore", () => {
  assert.ok(["_Session", "_Marks", "Kind"].every((name) => types.includes(name)));
  const isUsed = (name) =>
    new RegExp(`(: |-> |\\[|, | as | is (not )?)${name}\\b(?!\\.[A-Z_]+\\b)`);
  const code = source.replace(/#.*/g, "");
  assert.deepEqual(
    types.filter((name) => !name.startsWith("_") && isUsed(name).test(code)),
    [],
  );
});

test("the addon works in a game whose classes have the names that the addon uses", async (t) => {
  const table = await party(t, "tcp");
  const names = types.map((name) => name.replace(/^_/, ""));
  const classes = names.map((name) => [`my_${name}.gd`, `class_name ${name}\nextends Node\n`]);
  const project = await makeProject(Object.fromEntries(classes));

  const both = await table.godots(2, { project, scene: GAME });
  const broken = 'scripts.filter(func(file): return not load("res://" + file).can_instantiate())';
  assert.deepEqual(await both[0].get(broken, { scripts: ADDON_SCRIPTS }), []);
  for (const godot of both) await table.play(godot);
  await met(both);
  await each(both, (godot) => godot.run('scene.say.rpc("hello")'));
  await each(both, (godot) => godot.until("scene.texts()", ["hello"]));
});
