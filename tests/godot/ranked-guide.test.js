// Follows the guide to a ranked match in both languages, with the commands and files that it shows.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { connect } from "../../clients/js/src/index.js";
import { examples, manual } from "../../clients/js/test/support/manual.js";
import { next, until } from "../../clients/js/test/support/world.js";
import { HUB_BINARY, HUB_LISTENING } from "../web/support/hub.js";
import { startServer } from "../web/support/server.js";
import { BINARY, PROJECT, complaints } from "./support/engine.js";
import { PATIENCE_MS } from "./support/puppet.js";

const PAGE = "docs/guides/ranked-match.md";
const guide = manual(PAGE);
const [START_HUB, SET_UP_NODE, SET_UP_GODOT, MAKE_TICKET] = examples(PAGE, "sh");
const blockAfter = (words) => /```\w+\n(.*?)```/s.exec(guide.slice(guide.indexOf(words)))[1];
const commands = (program) => guide.match(new RegExp(`(?<=\\| \`)${program} [^\`]+`, "g"));
const scene = (name) => `[gd_scene format=3]
[ext_resource type="Script" path="res://${name}.gd" id="1"]
[node name="${name}" type="Node"]
script = ExtResource("1")
`;

/** Does the guide's first step, but with the hub that is built already, on free ports. */
async function newGame(t) {
  const home = mkdtempSync(join(tmpdir(), "roomlet-duel-"));
  process.once("exit", () => rmSync(home, { recursive: true }));
  symlinkSync(join(PROJECT, "../.."), join(home, "roomlet"));
  writeFileSync(join(home, "godot"), `#!/bin/sh\nexec "${BINARY}" "$@"\n`, { mode: 0o755 });
  const cwd = join(home, "duel");
  mkdirSync(cwd);
  const flags = /^roomlet-hub (.*)/m.exec(START_HUB)[1].split(" ");
  flags.push("--data", join(cwd, "roomlet-data"), "--relay-listen", "127.0.0.1:0");
  const hub = await startServer(HUB_BINARY, flags, HUB_LISTENING);
  t.after(() => hub.stop());

  const url = `http://127.0.0.1:${hub.port}`;
  const PATH = [home, dirname(HUB_BINARY), process.env.PATH].join(delimiter);
  const user = join(home, "user");
  const homes = { XDG_DATA_HOME: user, XDG_CONFIG_HOME: user, XDG_CACHE_HOME: user };
  const env = { ...process.env, ...homes, PATH, npm_config_offline: "true" };
  const write = (name, code) =>
    writeFileSync(join(cwd, name), code.replaceAll("http://localhost:6755", url));
  return {
    url,
    write,
    copy: (name) => write(name, blockAfter(`\`${name}\`:`)),
    run: (script) => execFileSync("bash", ["-ec", script], { cwd, env, stdio: "pipe" }),
    start(command, before = "") {
      const child = spawn("bash", ["-ec", `${before}exec ${command} 2>&1`], { cwd, env });
      const program = { output: "", ended: once(child, "close") };
      child.stdout.on("data", (text) => (program.output += text));
      t.after(() => (child.kill("SIGKILL"), program.ended));
      return program;
    },
  };
}

async function play(t, game, [serve, ...players]) {
  const server = game.start(serve, MAKE_TICKET);
  await until(() => /Serving|ERROR|Error/.test(server.output), PATIENCE_MS);
  assert.match(server.output, /^Serving duels\.$/m);

  const [winner, loser] = players.map((command) => game.start(command));
  for (const { ended } of [winner, loser]) assert.deepEqual(await ended, [0, null]);
  const told = winner.output.replace("rock against paper", "paper against rock");
  assert.ok(told.includes(examples(PAGE, "text")[0]), told);
  assert.match(loser.output, /Your rating is 1[0-4]\d\d\./);

  // The server refuses what breaks the rules, and equal hands are a draw.
  const pair = await Promise.all([0, 1].map(() => connect(game.url, { game: "duel" })));
  t.after(() => pair.forEach((me) => me.close()));
  await assert.rejects(pair[0].create({ mode: "duel" }), { code: "server_only" });
  const [one, other] = await Promise.all(pair.map((me) => me.queue("ranked")));
  for (const hand of ["toString", ["rock"], 1, null]) {
    await assert.rejects(one.request("choose", { hand }), { message: "That is not a hand." });
  }
  await one.request("choose", { hand: "rock" });
  await assert.rejects(one.request("choose", { hand: "paper" }), { code: "refused" });
  await Promise.all([next(one, "ended", PATIENCE_MS), other.request("choose", { hand: "rock" })]);
  const { rating, matches } = await pair[0].hub.rating("ranked");
  assert.deepEqual([rating, matches], [1500, 1]);
  assert.deepEqual(complaints(server.output + winner.output + loser.output), []);
}

test("the guide leads to a rating in JavaScript", { timeout: 120_000 }, async (t) => {
  const game = await newGame(t);
  game.run(SET_UP_NODE);
  for (const name of ["server.mjs", "player.mjs"]) game.copy(name);
  await play(t, game, commands("node"));
});

test("the guide leads to a rating in Godot", { timeout: 120_000 }, async (t) => {
  const game = await newGame(t);
  game.run(SET_UP_GODOT);
  for (const name of ["duel", "server", "player"]) {
    game.copy(`${name}.gd`);
    game.write(`${name}.tscn`, scene(name));
  }
  game.run("godot --headless --import");
  await play(t, game, commands("godot"));
});
