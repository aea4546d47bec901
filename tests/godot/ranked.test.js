// What the conformance suite cannot show of ranked play: a server's side, and Godot's own ends.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { gameOn } from "../../clients/js/test/support/hub.js";
import { examples } from "../../clients/js/test/support/manual.js";
import { startProxy } from "../../clients/js/test/support/proxy.js";
import { until } from "../../clients/js/test/support/world.js";
import { startHub } from "../web/support/hub.js";
import { startGodot } from "./support/godot.js";
import { ok, outcome } from "./support/hub.js";
import { PATIENCE_MS } from "./support/puppet.js";

const SERVE = `vars.server = RoomletServer.new()
get_tree().root.add_child(vars.server)
watch(vars.server, "failed stopped")
var modes = {duel = {scene = load("res://tests/game/duel.tscn"), max_players = 2}}
return await vars.server.serve(url, {game = game, ticket = ticket, modes = modes, hold_ms = 30_000})`;
const OPEN = "client.open(url, {game = game})";
/** The nodes of the requests to the hub that are open. */
const REQUESTS = "get_tree().root.get_children(true).filter(func(it): return 'timeout_ms' in it)";

let hub;
before(async () => (hub = await startHub()));
after(() => hub.stop());

const eventually = (condition) => until(condition, PATIENCE_MS);

/** A game of its own, and a Godot that reaches the hub at `url`, through the proxy `via`. */
async function setUp(t) {
  const via = await startProxy(hub.port);
  // These end first, since a Godot that fails its checks skips the later endings.
  const endings = [];
  t.after(() => endings.forEach((ending) => ending()));
  const { game, player } = gameOn({ after: (ending) => endings.push(ending) }, hub);
  const godot = await startGodot(t, { scope: "res://tests/support/player.gd" });
  t.after(via.stop);
  const values = { url: `http://127.0.0.1:${via.port}`, game, ticket: hub.ticket };
  return {
    ...{ via, godot, player, values },
    serve: async () => assert.equal(await godot.run(SERVE, values), null),
    /** How many requests the Godot has made that start so. */
    sent: (start) => String(Buffer.concat(via.uploads)).split(start).length - 1,
    defineQueue: (name, settings) => hub.admin("PUT", `/queues/${game}/${name}`, settings),
  };
}

test("a Godot server defines boards, reports results, and keeps documents", async (t) => {
  const { godot, player, serve, sent } = await setUp(t);
  await serve();
  const [ada, bob] = [await player(), await player()];
  const ask = (call, then = "it") =>
    godot.run(`var it = await vars.server.hub.${call}\nreturn ${then}`, {
      a: ada.account,
      b: bob.account,
    });
  assert.equal(await ask('define_board("ranked", {keep = "latest"})'), null);
  assert.equal(await ask('define_board("laps", {better = "lower", players_write = true})'), null);

  const report = `report({id = "final", ladder = "ranked", teams = [[a], [b, "gone"]],
    scores = [{board = "laps", account = b, score = 61_000}]})`;
  const counted = await ask(report);
  assert.deepEqual([counted.repeated, counted.unknown_accounts], [false, ["gone"]]);
  assert.deepEqual(await ask(report), { ...counted, repeated: true });
  const hers = await ada.hub.rating("ranked");
  assert.deepEqual(await ask('rating(a, "ranked")'), hers);
  assert.deepEqual(
    counted.ratings.find(({ account }) => account === ada.account),
    { account: ada.account, rating: hers.rating, change: hers.rating - 1500 },
  );
  const laps = await ask(
    'board("laps", {account = b})',
    "[it.better, it.players_write, it.me.score]",
  );
  assert.deepEqual(laps, ["lower", true, 61_000]);

  const count = "func(old): return old + 1 if old else 1";
  assert.equal(await ask(`update_document("news/a\\\\b", ${count}, {public = true})`), null);
  assert.equal(await ask(`update_document("news/a\\\\b", ${count})`), null);
  assert.equal((await ask('load_document("news/a\\\\b")')).value, 2);
  assert.equal((await ada.hub.loadDocument("news/a\\b")).value, 2);
  assert.equal(await ask('delete_document("news/a\\\\b")'), null);
  assert.equal(await ada.hub.loadDocument("news/a\\b"), null);
  assert.equal(sent(/DELETE \S+\/%7F\?version=\d+&part=news%2Fa%5Cb /), 1);

  for (const [call, expected] of [
    ['define_queue("duel", {teamSize = 2})', "bad_field teamSize"],
    ['define_board("..")', "bad_field board"],
    ['define_board("laps", {keep = "sum"})', "board_in_use"],
    ['rating("", "ranked")', "bad_field account"],
    ["report({winner = a})", "bad_field winner"],
    ['report({scores = [{board = "none", account = a, score = 1}]})', "board_not_found"],
  ]) {
    assert.equal(
      await ask(call, "outcome(it if it is RoomletError else it.error)"),
      expected,
      call,
    );
  }
});

test("a report outlasts its match and an outage, counts once, and ends if the game quits", async (t) => {
  const { via, godot, player, serve, sent } = await setUp(t);
  await serve();
  await ok(godot, 'vars.server.hub.define_queue("ranked", {mode = "duel", max_range = 400})');
  const both = [await player(), await player()];
  const [room] = await Promise.all(both.map((each) => each.queue("ranked")));
  const result = { ladder: "ranked", teams: both.map(({ account }) => [account]) };

  // The hub counts the first try, whose answer is lost.
  via.hold();
  const end = `var served = vars.server.get_child(0)
vars.room = served.room
in_background(served.hub.report.bind(result))
served.end()`;
  await godot.run(end, { result });
  await eventually(() => String(Buffer.concat(via.downloads)).includes('"repeated":false'));
  via.down();
  via.release();
  await eventually(() => !room.active);
  await godot.until("vars.room.active", false);
  await godot.run("await frames(3)");
  assert.equal(await godot.get("vars.server.get_child_count()"), 1);
  via.up();
  await godot.until('["answer" in vars, vars.server.get_child_count()]', [true, 0]);
  assert.deepEqual(await godot.get("[vars.answer.error, vars.answer.repeated]"), [null, true]);
  assert.equal((await both[0].hub.rating("ranked")).matches, 1);
  assert.ok(sent("POST /v1/admin/results/") >= 2);

  const last = await both[0].create({ mode: "duel" });
  via.down();
  await godot.run(end, { result });
  await eventually(() => !last.active);
  await godot.until("vars.room.active", false);
  await godot.quit();
});

test("a party follows a leader whom a server has moved, whichever client leads", async (t) => {
  const { godot, player, serve, values } = await setUp(t);
  await serve();
  const friend = await player();
  await ok(godot, OPEN, values);
  await ok(godot, "client.create_party()");
  await friend.joinParty(await godot.get("client.party.code"));
  const codes = new Set();
  async function meetInANewMatch() {
    await eventually(() => friend.room?.players.size === 2 && !codes.has(friend.room.code));
    await godot.until("room.code if room else null", friend.room.code);
    codes.add(friend.room.code);
  }

  await ok(godot, 'client.create({mode = "duel"})');
  await meetInANewMatch();
  await godot.run('await room.request("rematch")');
  await meetInANewMatch();

  await ok(godot, "client.party.leave()");
  await ok(godot, "client.join_party(code)", { code: friend.party.code });
  await eventually(() => friend.party.isLeader);
  await assert.rejects(friend.room.request("rematch"), { code: "teleported" });
  await meetInANewMatch();
});

test("a server stops for a bad ticket that follows another fault", async (t) => {
  const otherKey = await startHub();
  t.after(otherKey.stop);
  const { via, godot, serve } = await setUp(t);
  await serve();
  via.down();
  await godot.until("seen", ["failed connect_failed"]);
  via.target = otherKey.port;
  via.up();
  await godot.until("seen", ["failed connect_failed", "failed not_operator", "stopped"]);
});

test("a wait blocks no other call, and a game can quit during one", async (t) => {
  const { via, godot, sent, values, defineQueue } = await setUp(t);
  await defineQueue("duel", {});
  await ok(godot, OPEN, values);
  await ok(godot, "client.create_party()");
  await godot.run(`var party = client.party
party.changed.connect(func(): print(party.code))
in_background(client.queue.bind("duel"))`);
  await godot.until("client.wait != null");
  // This request for the status is never answered, and is still open after the other calls.
  await eventually(() => sent(/"stamp":"\w+","waitId"/) >= 1);
  via.blackhole();
  const held = `${REQUESTS}.map(func(it): return it.get_instance_id())`;
  await godot.run(`vars.held = ${held}`);
  await ok(godot, 'hub.save("gold", 5)');
  await ok(godot, "client.leave_queue()");
  assert.equal(await godot.get("vars.answer.code"), "queue_cancelled");
  assert.equal(await godot.get(`vars.held.size() == 1 and vars.held == ${held}`), true);

  await godot.run('in_background(client.queue.bind("duel"))');
  await godot.until("client.wait != null");
  await godot.quit();
});

test("a client leaves its party when it is dropped, or closed early, or closed as the game quits", async (t) => {
  const { godot, player, values, sent } = await setUp(t);
  const leader = await player();
  const party = await leader.createParty();
  const code = { code: party.code };
  const members = (count) => eventually(() => party.members.length === count);
  async function join() {
    await ok(godot, OPEN, values);
    await ok(godot, "client.join_party(code)", code);
    await members(2);
  }

  await join();
  await godot.run('vars.party = client.party\nvars.erase("client")');
  await members(1);
  assert.equal(await outcome(godot, "vars.party.leave()"), "ok");
  await godot.until(`${REQUESTS}.size()`, 0);

  await ok(godot, OPEN, values);
  await godot.run("client.close.call_deferred()\nawait client.join_party(code)", code);
  await eventually(() => sent("POST /v1/party/leave") === 2);
  await godot.until(`${REQUESTS}.size()`, 0);
  await ok(godot, OPEN, values);
  await ok(godot, "client.restore_party()");
  assert.equal(await godot.get("client.party"), null);
  await godot.run("client.close()");
  await members(1);

  await join();
  await godot.run("client.close()\nget_tree().quit()");
  await godot.quit();
  // The hub would drop a silent member only after 3 minutes.
  await members(1);
});

test("the manual's example plays a ranked match", async (t) => {
  const { godot, player, values, defineQueue } = await setUp(t);
  await defineQueue("ranked", {});
  await hub.admin("PUT", `/boards/${values.game}/ranked`, {});
  const rival = await player();
  const scores = [{ board: "ranked", account: rival.account, score: 7 }];
  await hub.admin("POST", `/results/${values.game}`, { id: "first", scores });
  await ok(godot, OPEN, values);
  const example = examples("docs/reference/ranked.md", "gdscript")[0].replaceAll("\t", "  ");
  const [room] = await Promise.all([rival.queue("ranked"), godot.run(example)]);
  assert.equal(await godot.get("room.code"), room.code);
  await eventually(() => godot.output().includes(`1. ${rival.account}: 7`));
});
