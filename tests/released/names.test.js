// Looks in today's clients for each name of pinned/javascript.txt, pinned/godot.txt and
// pinned/options.txt.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import ts from "typescript";
import { connect, stayConnected } from "../../clients/js/src/index.js";
import { serve } from "../../clients/js/src/server/index.js";
import { OPEN, OPERATOR, sign } from "../../clients/js/test/support/tickets.js";
import { next } from "../../clients/js/test/support/world.js";
import { ROOT, TODAY } from "./support/clients.js";
import { enter, startGodots } from "./support/godot-players.js";
import { jsPlayers } from "./support/js-players.js";
import { readNames } from "./support/lists.js";
import { hubFor, relayFor } from "./support/servers.js";

const PACKAGE = join(ROOT, "clients/js");

/** The package's entry points, each with its values and the names of its types. */
async function entryPoints() {
  const { name, exports } = JSON.parse(readFileSync(join(PACKAGE, "package.json")));
  const found = {};
  for (const [subpath, entry] of Object.entries(exports).filter(([, entry]) => entry.default)) {
    const file = join(PACKAGE, entry.default);
    const options = { allowJs: true, noLib: true, types: [], module: ts.ModuleKind.NodeNext };
    const program = ts.createProgram([file], options);
    const checker = program.getTypeChecker();
    const symbols = checker.getExportsOfModule(
      checker.getSymbolAtLocation(program.getSourceFile(file)),
    );
    found[join(name, subpath)] = { values: await import(file), types: symbols.map((s) => s.name) };
  }
  return found;
}

/** One real object of each type that the client hands out. */
async function samples(t) {
  const [relay, server] = [await relayFor(t, OPEN), await hubFor(t)];
  const players = await jsPlayers(t, TODAY, relay.url);
  const { Hub, RoomletError, Smoother } = players.api;
  const client = await players.player();
  const room = await client.create();
  const operator = await players.operator(await sign(OPERATOR));
  const hub = new Hub(server.url, { game: "test" });
  await hub.logInAsGuest();
  await hub.save("bag", 1);
  await hub.createRecoveryCode();
  return {
    ...(await rankedSamples(t, server)),
    Account: hub.account,
    Client: client,
    Hub: hub,
    Limits: client.limits,
    Listing: (await client.list()).rooms[0],
    Operator: operator,
    Player: room.players.get(room.me),
    PlayerRecord: (await operator.players()).find((player) => player.room !== null),
    Room: room,
    RoomletError: new RoomletError("closed", "It is closed."),
    RoomRecord: (await operator.rooms())[0],
    Save: await hub.load("bag"),
    Smoother: new Smoother(),
    Stats: client.stats(),
    Watch: await operator.watch(),
  };
}

/** The same for what needs a hub and a match server. */
async function rankedSamples(t, hub) {
  const { player } = await jsPlayers(t, TODAY, hub.url);
  let match, applicant;
  const open = (opened) => (match = opened).onApplicant((each) => void (applicant = each));
  const modes = { duel: { open, maxSpectators: 1 } };
  const server = await serve(hub.url, { ticket: hub.ticket, game: "test", modes });
  t.after(() => server.close());
  const [ada, bo] = [await player(), await player()];
  await ada.quickMatch({ mode: "duel" });

  const teams = [[ada.account], [bo.account]];
  const report = await server.hub.report({ id: "first", ladder: "main", teams });
  await server.hub.defineBoard("laps", { playersWrite: true });
  const standings = await ada.hub.submitScore("laps", 1);
  const party = await bo.createParty();
  await server.hub.defineQueue("ranked");
  const waiting = next(bo, "waitChanged");
  // Nobody else queues, so this fails when the test closes the client.
  bo.queue("ranked").catch(() => {});
  await waiting;
  return {
    Applicant: applicant,
    HubClient: ada,
    Match: match,
    MatchListing: (await ada.list({ mode: "duel" })).rooms[0],
    Party: party,
    PartyMember: party.members[0],
    Rating: await ada.hub.rating("main"),
    RatingChange: report.ratings[0],
    Report: report,
    Score: standings.me,
    Server: server,
    ServerHub: server.hub,
    Standings: standings,
    Wait: bo.wait,
  };
}

const HAS = {
  values: ({ values }, name) => name in values,
  types: ({ types }, name) => types.includes(name),
  methods: (object, name) => typeof object[name] === "function",
  fields: (object, name) => name in object && typeof object[name] !== "function",
  events(emitter, name) {
    assert.throws(() => emitter.on("noSuchEvent", () => {}), TypeError);
    try {
      emitter.on(name, () => {});
      return true;
    } catch {
      return false;
    }
  },
};

test("the JavaScript client has every released name", async (t) => {
  const owners = { ...(await entryPoints()), ...(await samples(t)) };
  const missing = readNames("pinned/javascript.txt")
    .filter(([owner, kind, name]) => !owners[owner] || !HAS[kind](owners[owner], name))
    .map((words) => words.join(" "));
  assert.deepEqual(missing, []);
});

test("the Godot addon has every released name", async (t) => {
  const [godot] = await startGodots(t, TODAY, 1);
  const present = new Set(await godot.get('load("res://tests/names.gd").list()'));
  const pinned = readNames("pinned/godot.txt").map((words) => words.join(" "));
  assert.deepEqual(
    pinned.filter((line) => !present.has(line)),
    [],
  );
});

/**
 * The pinned options that a client does not take. A call names the first option that it does not
 * know, and does nothing more, so each pinned one is given just before one that is unknown.
 */
async function missingOptions(client, errorOf) {
  const missing = [];
  for (const [, call, name] of readNames("pinned/options.txt").filter(([it]) => it === client)) {
    const error = await errorOf(call, name);
    // Godot checks the type of an option that it knows, before it goes on to the next.
    const isKnown =
      error?.field === "unknown" ||
      (/ must be /.test(error?.message) && error.message.startsWith(`"${name}"`));
    if (!isKnown) missing.push(`${call} ${name}: ${error?.message}`);
  }
  return missing;
}

test("the JavaScript client takes every released option", async (t) => {
  const { Client, Hub, HubClient, Match, Operator, Room, ServerHub } = await samples(t);
  const serveMode = (mode) => serve(Hub.address, { ticket: "x", game: "test", modes: { mode } });
  const calls = {
    connect: (options) => connect(Hub.address, options),
    badLink: (badLink) => connect(Hub.address, { game: "test", badLink }),
    stayConnected: (options) => stayConnected(null, options),
    create: (options) => Client.create(options),
    quickMatch: (options) => Client.quickMatch(options),
    join: (options) => Client.join(Room.code, options),
    list: (options) => Client.list(options),
    request: (options) => Room.request("guess", {}, options),
    host: (options) => Operator.host("@table", options),
    createRecoveryCode: (options) => Hub.createRecoveryCode(options),
    setPassword: (options) => Hub.setPassword("a long password", options),
    deleteAccount: (options) => Hub.deleteAccount(options),
    board: (options) => Hub.board("main", options),
    queue: (options) => HubClient.queue("ranked", options),
    serve: (options) => serve(Hub.address, options),
    mode: serveMode,
    reserve: (options) => Match.reserve([], options),
    openMatch: (options) => Match.openMatch("duel", options),
    report: (result) => ServerHub.report(result),
  };
  const errorOf = (call, name) => calls[call]({ [name]: null, unknown: 1 }).catch((error) => error);
  assert.deepEqual(await missingOptions("js", errorOf), []);
});

test("the Godot addon takes every released option", async (t) => {
  const [hub, [godot]] = [await hubFor(t), await startGodots(t, TODAY, 1)];
  await enter(godot, hub.url, "Ada");
  const serving = 'await load("res://tests/names.gd").serve';
  const calls = {
    open: "await RoomletClient.new().open(address, OPTIONS)",
    bad_link: 'await RoomletClient.new().open(address, {game = "test", bad_link = OPTIONS})',
    create: "await client.create(OPTIONS)",
    quick_match: "await client.quick_match(OPTIONS)",
    join: "await client.join(room.code, OPTIONS)",
    list: "(await client.list(OPTIONS)).error",
    host: 'await client.host("@table", OPTIONS)',
    create_recovery_code: "(await client.hub.create_recovery_code(OPTIONS)).error",
    set_password: 'await client.hub.set_password("a long password", OPTIONS)',
    delete_account: "await client.hub.delete_account(OPTIONS)",
    board: '(await client.hub.board("main", OPTIONS)).error',
    queue: 'await client.queue("ranked", OPTIONS)',
    serve: `${serving}(address, OPTIONS)`,
    mode: `${serving}(address, {ticket = "x", modes = {duel = OPTIONS.merged({scene = PackedScene.new()}, true)}})`,
  };
  const errorOf = (call, name) =>
    godot.get(calls[call].replace("OPTIONS", `{${name} = null, unknown = 1}`), {
      address: hub.url,
    });
  assert.deepEqual(await missingOptions("godot", errorOf), []);
});
