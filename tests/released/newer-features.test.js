// Today's clients ask a relay for what it lacks, and must get a clear error and play on.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connectRelay } from "../../clients/js/src/connect.js";
import { Operator } from "../../clients/js/src/operator.js";
import { RELAY_RELEASE, TODAY } from "./support/clients.js";
import { enter, startGodots, succeeds } from "./support/godot-players.js";
import { RELEASES } from "./support/lists.js";
import { relayFor } from "./support/servers.js";

/**
 * Add each feature here that needs a newer relay than some release's.
 * - `newerThan` is the last release that lacks it. Without one, every relay lacks it.
 * - `code` is that of the error.
 * - `js` uses the feature from inside a room, and rejects.
 * - `godot` is an expression that does the same, and gives a RoomletError.
 */
const FEATURES = [
  {
    name: "a request that the relay does not know",
    code: "unknown_request",
    js: ({ connection }) => connection.request("of_a_later_release"),
    godot: '(await client._route.connection.ask("of_a_later_release", {})).error',
  },
  {
    name: "a guarded room",
    newerThan: "0.1.0",
    code: "unknown_request",
    js(link) {
      // The client checks the relay before it asks, so no operator's ticket is needed.
      link.connection.session.isOperator = true;
      return new Operator(link, true).host("@table", { guarded: true });
    },
    godot: 'await client.host("@table", {guarded = true})',
  },
  {
    name: "a mode",
    newerThan: "0.1.0",
    code: "unknown_request",
    js: ({ client }) => client.quickMatch({ mode: "duel", teleport: true }),
    godot: 'await client.quick_match({mode = "duel", teleport = true})',
  },
  {
    name: "spectating",
    newerThan: "0.1.0",
    code: "unknown_request",
    js: ({ client }) => client.join("BCDFGH", { spectate: true, teleport: true }),
    godot: 'await client.join("BCDFGH", {spectate = true, teleport = true})',
  },
  {
    name: "ticks",
    newerThan: "0.1.0",
    code: "unknown_request",
    js: ({ client }) => client.create({ tickRate: 20, teleport: true }),
    godot: "await client.create({tick_rate = 20, teleport = true})",
  },
];

function isLacking({ newerThan }) {
  if (!newerThan) return true;
  const versions = RELEASES.map(({ version }) => version);
  assert.ok(versions.includes(newerThan), `there is no release ${newerThan}`);
  return versions.slice(0, versions.indexOf(newerThan) + 1).includes(RELAY_RELEASE);
}

function assertIsClear(error, feature) {
  assert.equal(error?.code, feature.code);
  assert.match(error.message, /\S+ \S+.*\.$/);
}

for (const feature of FEATURES.filter(isLacking)) {
  test(`JavaScript gets a clear error for ${feature.name}`, { timeout: 45_000 }, async (t) => {
    const link = await connectRelay((await relayFor(t)).url, { game: "test" });
    t.after(() => link.client.close());
    const room = await link.client.create();
    await assert.rejects(feature.js(link), (error) => (assertIsClear(error, feature), true));
    await room.updatePlayer({ ready: true });
  });

  test(`Godot gets a clear error for ${feature.name}`, async (t) => {
    const relay = await relayFor(t);
    const [godot] = await startGodots(t, TODAY, 1);
    await enter(godot, `127.0.0.1:${relay.port}`, "Ada");
    assertIsClear(await godot.get(feature.godot), feature);
    await succeeds(godot, "room.update_player({ready = true})");
  });
}
