import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { after, before, test } from "node:test";
import { promisify } from "node:util";
import { startHub } from "../../../tests/web/support/hub.js";
import { gameOn } from "./support/hub.js";
import { hideTicks, memoryStorage, next, world } from "./support/world.js";

let server;
before(async () => (server = await startHub()));
after(() => server?.stop());

test("a client on a hub has its account and the limits before it is in a room", async (t) => {
  const me = await gameOn(t, server).player();
  assert.deepEqual([me.account, me.limits.textBytes], [me.hub.account.id, 64]);
  assert.equal((await (await world(t)).player()).hub, null);
});

test("a room on a hub ticks, at a rate that the hub has checked", async (t) => {
  const me = await gameOn(t, server).player();
  await assert.rejects(me.create({ tickRate: 241 }), { code: "bad_field", message: /1 to 240/ });
  const room = await me.quickMatch({ tickRate: 50 });
  await next(room, "tick");
  assert.equal((await me.list()).rooms.find(({ code }) => code === room.code).tickRate, 50);
});

test("ticks are refused if the hub's relay has none", async (t) => {
  hideTicks(t);
  const me = await gameOn(t, server).player();
  await assert.rejects(me.joinOrCreate("clock", { tickRate: 50 }), { code: "unknown_request" });
});

test("a password matches on a hub however its accents are typed", async (t) => {
  const { player } = gameOn(t, server);
  const { code } = await (await player()).joinOrCreate("den", { password: "e\u0301" });
  assert.equal((await (await player()).joinOrCreate("den", { password: "\u00e9" })).code, code);
});

test("Node exits by itself after close, also on the way into a room", async () => {
  const script = `
    import { connect } from "${new URL("../src/index.js", import.meta.url)}";
    const me = await connect("${server.url}", { game: "exit", timeoutMs: 60_000 });
    await me.create();
    me.create({ teleport: true }).catch(({ code }) => console.log(code));
    setImmediate(() => me.close());`;
  const args = ["--input-type=module", "--eval", script];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 15_000 });
  assert.equal(stdout, "quit\n");
});

for (const place of ["the lobby", "a room"]) {
  test(`after a login in ${place}, the next room and a reload are the new account's`, async (t) => {
    const { player } = gameOn(t, server);
    const storage = memoryStorage();
    const [me, { hub: lost }] = [await player({ storage }), await player()];
    const [first, old] = [me.account, place === "a room" && (await me.create())];
    const { id } = await me.hub.logInWithRecoveryCode(await lost.createRecoveryCode());
    if (old) await old.update({ locked: true });
    const meanwhile = me.account;

    const room = await me.create({ teleport: true });
    const reloaded = await player({ storage: storage.copy() });
    assert.equal(reloaded.room?.code, room.code);
    assert.deepEqual([meanwhile, me.account], [old ? first : id, id]);
    assert.equal(room.players.get(room.me).account, id);
  });
}
