// Several copies of a game on one computer, as Debug > Customize Run Instances starts them.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { startHub } from "../web/support/hub.js";
import { ok, outcome, visit } from "./support/hub.js";
import { each } from "./support/party.js";

// Release 0.1.0 kept the device and the login there.
const HAS_FIRST_FILES = `
  var device := FileAccess.get_file_as_string("user://roomlet_device.txt")
  var login := FileAccess.get_file_as_string("user://roomlet/%s.token" % url.md5_text())
  return [device == client._route.caller.hello.device, login == hub.token]`;

test("each copy is a player of its own, and the same one after a crash", async (t) => {
  const hub = await startHub();
  t.after(hub.stop);
  const home = mkdtempSync(join(tmpdir(), "roomlet-home-"));
  process.once("exit", () => rmSync(home, { recursive: true }));
  const { game, godot } = visit(t, hub);
  const start = () => godot({ env: { XDG_DATA_HOME: home } });
  const open = async (copy) => {
    await ok(copy, "client.open(url, {game = game})", { url: hub.url, game });
    copy.identity = await copy.get("[client.account, client._route.caller.hello.device]");
    copy.hasFirstFiles = await copy.run(HAS_FIRST_FILES, { url: hub.url });
  };

  const copies = await Promise.all([start(), start(), start()]);
  await each(copies, open);
  assert.equal(new Set(copies.flatMap((copy) => copy.identity)).size, 6);
  copies.sort((one, other) => other.hasFirstFiles[0] - one.hasFirstFiles[0]);
  assert.deepEqual(
    copies.map((copy) => copy.hasFirstFiles.join()),
    ["true,true", "false,false", "false,false"],
  );

  const [first, kicked, other] = copies;
  await ok(first, "client.create()");
  const values = { code: await first.get("room.code") };
  await ok(kicked, "client.join(code)", values);
  await ok(first, "room.kick(id, {bar = true})", { id: await kicked.get("room.me") });
  await ok(other, "client.join(code)", values);
  await first.until("room.players.size()", 2);

  // One that stands at a breakpoint keeps its place.
  first.freeze();
  await kicked.kill();
  const restarted = await start();
  await open(restarted);
  first.thaw();
  assert.deepEqual(restarted.identity, kicked.identity);
  assert.equal(await outcome(restarted, "client.join(code)", values), "barred");
});
