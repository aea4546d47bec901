import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { startCommand } from "../../../tests/web/support/hub.js";
import { BINARY } from "../../../tests/web/support/relay.js";
import { KEYED, OPEN, OPERATOR, scratchFile, secondsFromNow, sign } from "./support/tickets.js";
import { next, record, refusal, until, world } from "./support/world.js";

const TICKET = String(execFileSync(BINARY, ["ticket", ...KEYED, "--operator"])).trim();

const start = (args, ticket = TICKET) => startCommand(args, ticket);

/** A `world`, with `command` to run one that must succeed, and `list` for a list's JSON. */
async function desk(t) {
  const base = await world(t, OPEN);
  async function command(...args) {
    const { status, stdout, stderr } = await start([base.relay.url, ...args]).ended;
    assert.deepEqual([status, stderr], [0, ""]);
    return stdout;
  }
  return { ...base, command, list: async (what) => JSON.parse(await command(what, "--json")) };
}

test("rooms and players are listed, and players' text cannot steer the terminal", async (t) => {
  const { command, list, seat } = await desk(t);
  const [account, name] = ["a\x1b[2J\nb\x9b\u202e", "Åda Ü"];
  const [room] = await seat([{ name, ticket: await sign({ sub: account }) }], { private: true });
  assert.match(
    await command("rooms"),
    RegExp(`\n\\d+ +native +${room.code} +1 +waiting +true +test`),
  );
  const [, row, ...rest] = (await command("players")).split("\n");
  assert.match(row, / 127\.0\.0\.1 /);
  assert.ok(row.endsWith(String.raw`"a\u001b[2J\nb\u009b\u202e"  "Åda Ü"`), row);
  assert.deepEqual(rest, [""]);
  assert.doesNotMatch(await command("players", "--json"), /[\x9b\u202e]/);
  const [player] = await list("players");
  assert.deepEqual([player.account, player.name], [account, name]);
});

test("kick and close reach their players with the reason", async (t) => {
  const { command, list, seat } = await desk(t);
  const [ada, bo] = await seat([{ name: "Ada" }, { name: "Bo" }]);
  const [closed, leaves] = [record(bo.client, "closed"), record(ada, "playerLeft", "left")];
  const { number, room } = (await list("players")).find(({ name }) => name === "Bo");
  await command("kick", number, "--reason", "Be kind ☺");
  await command("close", room, "--reason", "Closing time.");
  await until(() => closed.length && leaves.length === 2);
  assert.deepEqual([closed[0][1].code, closed[0][1].message], ["removed", "Be kind ☺"]);
  assert.deepEqual(leaves[0].slice(0, 3), ["playerLeft", bo.me, "removed"]);
  assert.deepEqual([leaves[1][1].code, leaves[1][1].message], ["room_closed", "Closing time."]);
  await ada.client.create();
});

for (const by of ["account", "address", "device"]) {
  test(`a ban by the listed ${by} removes a player, and holds until unban`, async (t) => {
    const { command, list, player, relay } = await desk(t);
    const options = { ticket: await sign(), device: "ada's laptop" };
    const closed = next(await player(options), "closed");
    const who = [`--${by}`, (await list("players"))[0][by]];
    const ban = [relay.url, "ban", ...who, "--reason", "No cheating.", "--seconds", 600];
    const { status, stderr } = await start(ban).ended;
    assert.equal(status, 0);
    assert.match(
      stderr,
      /removed 1 player\. .* a stop without --keep-rooms ends it\. .* hub's address/,
    );
    const [{ code, message }] = await closed;
    assert.deepEqual([code, message], ["banned", "No cheating."]);
    await assert.rejects(player(options), refusal("banned"));
    await command("unban", ...who);
    await player(options);
  });
}

test("a ban by a player's name is refused, and one of an absent account says so", async (t) => {
  const { player, relay } = await desk(t);
  await player({ name: "Ada", ticket: await sign({ sub: "account-7" }) });
  const ban = (account) => start([relay.url, "ban", "--account", account]).ended;
  const [byName, absent] = await Promise.all([ban("Ada"), ban("account-8")]);
  assert.deepEqual([byName.status, absent.status], [1, 0]);
  assert.match(byName.stderr, /Nobody was banned.* whose account is "account-7"/);
  assert.match(absent.stderr, /removed nobody/);
  await player({ ticket: await sign({ sub: "Ada" }) });
  await assert.rejects(player({ ticket: await sign({ sub: "account-8" }) }), refusal("banned"));
});

test("an announcement reaches everyone, one game or one room", async (t) => {
  const { command, list, player, seat } = await desk(t);
  const [{ client: seated }] = await seat([{}]);
  const players = [seated, await player(), await player({ game: "chess" })];
  const logs = players.map((me) => record(me, "announcement"));
  await command("announce", "To the room", "--room", (await list("rooms"))[0].number);
  await command("announce", "To chess", "--game", "chess");
  await command("ANNOUNCE", "To", "all 🎉");
  await until(() => logs.every((log) => log.at(-1)?.[1] === "To all 🎉"));
  assert.deepEqual(
    logs.map((log) => log.slice(0, -1).map(([, text]) => text)),
    [["To the room"], [], ["To chess"]],
  );
});

test("watch prints the present and each change, until it or the relay is stopped", async (t) => {
  const { relay, player } = await desk(t);
  const ada = await player({ name: "Ada" });
  const [plain, json] = [start([relay.url, "watch"]), start([relay.url, "watch", "--json"])];
  await until(() => /^playerChanged .* name=Ada$/m.test(plain.stdout) && json.stdout);
  const { code } = await ada.create();
  await until(() => plain.stdout.includes(code));
  ada.close();
  await until(() => /^playerGone .* name=Ada$/m.test(plain.stdout));
  assert.match(json.stdout, /^{"event":"playerChanged",.*"name":"Ada"/);
  plain.child.kill("SIGINT");
  assert.equal((await plain.ended).status, 0);
  await relay.stop("SIGINT");
  assert.equal((await json.ended).status, 1);
  assert.match(json.stderr, /\(stopping\)\n$/);
});

test("a ticket file is read, whatever its line end", async (t) => {
  const { relay } = await desk(t);
  const file = scratchFile("operator.ticket", `${TICKET}\r\n`);
  assert.equal((await start([relay.url, "rooms", "--ticket-file", file], "").ended).status, 0);
});

test("a failure has one line that names its cause, and an exit code", async (t) => {
  const { relay } = await desk(t);
  const fails = async (args, status, cause, ticket) => {
    const run = await start([relay.url, ...args], ticket).ended;
    assert.deepEqual([run.status, run.stdout], [status, ""], run.stderr);
    assert.match(run.stderr, /^roomlet-operator: .*\n$/);
    assert.match(run.stderr, cause);
    assert.ok(!run.stderr.includes(TICKET));
  };
  await fails([], 2, /one of: rooms, players/);
  await fails(["kick"], 2, /needs its PLAYER/);
  await fails(["kick", "Ada"], 2, /PLAYER must be a whole number/);
  await fails(["kick", 1, "--seconds", 5], 2, /kick has no --seconds/);
  await fails(["ban"], 2, /needs --account/);
  await fails(["rooms", "--ticket", TICKET], 2, /Unknown option '--ticket'/);
  await fails(["rooms", "--ticket-file", TICKET], 2, /Could not read/);
  await fails(["rooms"], 2, /ROOMLET_TICKET/, "");
  await fails(["rooms"], 1, /not_operator/, await sign());
  await fails(
    ["rooms"],
    1,
    /ticket_expired/,
    await sign({ ...OPERATOR, exp: secondsFromNow(-600) }),
  );
  await fails(["kick", 999], 1, /player_not_found/);
  await fails(["close", 999], 1, /room_not_found/);
  await fails(["ban", "--address", "nowhere"], 1, /address.*bad_field/);
  await relay.stop();
  await fails(["rooms"], 1, /ECONNREFUSED/);
  assert.match((await start(["--help"]).ended).stdout, /^Usage:/);
});

test("a room is opened, restored from a file or a pipe, and exported", async (t) => {
  const { command, relay } = await desk(t);
  const flags =
    "--game test --standing --dedicated --host-only --cell-size 50 --max-players 9 --tick-rate 30";
  const room = JSON.parse(await command("open", "@isle", ...flags.split(" "), "--json"));
  const { name, standing, hostOnly, cellSize, maxPlayers, number } = room;
  assert.deepEqual([name, standing, hostOnly, cellSize, maxPlayers], ["@isle", true, true, 50, 9]);
  assert.equal(room.tickRate, 30);
  assert.match(await command("open", "@cove", "--game", "test"), /^number .*\n\d+ .* @cove\n$/);
  const saved = (key) => `{"version":1,"keys":[{"key":${key},"position":[1,2],"value":"aGk="}]}\n`;
  await command("restore", number, "--file", scratchFile("isle.json", `\ufeff${saved(1)}\r\n`));
  assert.equal(await command("export", number), saved(1));

  function pipe(input) {
    const run = start([relay.url, "restore", number]);
    run.child.stdin.end(input);
    return run.ended;
  }
  assert.equal((await pipe(saved(2))).status, 0);
  const [broken, gameless] = await Promise.all([pipe("{"), start([relay.url, "open", "@x"]).ended]);
  assert.deepEqual([broken.status, gameless.status], [2, 2]);
  assert.match(broken.stderr, /standard input \(it is not JSON\)/);
  assert.match(gameless.stderr, /needs --game/);
  assert.equal(await command("export", number), saved(2));
});

test("a ticket for one game sees that game, in the version given", async (t) => {
  const { relay, player } = await desk(t);
  const game = "échecs ♞";
  await player({ name: "Ada", game, version: "2" });
  await player({ name: "Bo" });
  const args = [relay.url, "players", "--json", "--game-version", "2"];
  const { stdout } = await start(args, await sign({ ...OPERATOR, game })).ended;
  const names = JSON.parse(stdout).map(({ name }) => name);
  assert.deepEqual(names.filter(Boolean), ["Ada"]);
});
