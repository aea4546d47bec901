import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { connect } from "../../clients/js/src/index.js";
import { HUB_BINARY } from "../web/support/hub.js";
import { RELAY_LISTENING } from "../web/support/relay.js";
import { request } from "./support/https.js";
import { certified, logged, startPebble } from "./support/pebble.js";
import { nodeClients } from "./support/players.js";
import { RELAY, gamePages, scratch, shippedFlags, startTool } from "./support/tools.js";
import { Unit } from "./support/unit.js";

const RELAY_UNIT = new Unit("roomlet", RELAY);
const HUB_UNIT = new Unit("roomlet-hub", HUB_BINARY);
/** Out of 100. Most of what is left is the network, which a relay needs. */
const MAX_EXPOSURE = 15;
/** SQLite makes this call only as root, which the tests may be and the units are not. */
const ROOT_CALLS = ["fchown"];

for (const unit of [RELAY_UNIT, HUB_UNIT]) {
  test(`systemd-analyze verify finds no fault in ${unit.name}, and would find one`, () => {
    // Some faults are only warnings, so the output counts as well as the status.
    const verify = (changes) => unit.analyze(["verify", "--recursive-errors=no"], changes);
    assert.deepEqual(verify(), { status: 0, output: "" });
    assert.match(verify({ WatchdogSec: "WatchdogSecs" }).output, /WatchdogSecs/);
    assert.match(verify({ "=strict": "=strictly" }).output, /strictly/);
    assert.equal(verify({ "/bin/kill": "/bin/absent" }).status, 1);
  });

  test(`${unit.name} waits for readiness, and keeps a watchdog`, () => {
    assert.deepEqual(unit.settings("Type"), ["notify"]);
    assert.ok(Number(unit.settings("WatchdogSec")[0]) > 0);
    assert.match(unit.settings("Restart")[0], /^(always|on-failure)$/);
  });

  test(`${unit.name} may open port 443, and leaves little exposed`, () => {
    for (const name of ["AmbientCapabilities", "CapabilityBoundingSet"]) {
      assert.deepEqual(unit.settings(name), ["CAP_NET_BIND_SERVICE"]);
    }
    assert.deepEqual(unit.settings("PrivateUsers"), []);
    const rate = (changes) =>
      unit.analyze(["security", "--offline=yes", `--threshold=${MAX_EXPOSURE}`], changes);
    const { status, output } = rate();
    assert.equal(status, 0, output);
    assert.equal(rate({ "User=roomlet": "" }).status, 1);
  });
}

/** Runs a unit's command under strace. `finish()` stops it as systemd would, and returns the trace. */
function startTraced(t, unit, flags, env) {
  const folder = scratch();
  const [traceFile, state] = [join(folder, "trace"), join(folder, "state")];
  // With -D the child is the server itself, so it gets the signals. With -y each descriptor has its path.
  const args = ["-D", "-y", "-f", "-o", traceFile, ...unit.command(flags, state)];
  const systemd = { NOTIFY_SOCKET: join(folder, "notify"), WATCHDOG_USEC: "100000" };
  const server = startTool(t, "strace", args, { ...env, ...systemd });
  async function finish() {
    assert.equal(await server.stop("SIGTERM"), 0, server.log());
    return readFileSync(traceFile, "utf8");
  }
  return { ...server, state, finish };
}

/** As `startTraced`, with a shipped file of flags for TLS. Waits until it has served a page. */
async function startOnline(t, unit, file, flags) {
  const pebble = await startPebble(t);
  const changes = { "play.example.com": "127.0.0.1", "/srv/my-game": gamePages() };
  const listen = ["--tls-listen", `127.0.0.1:${pebble.port}`];
  const all = [...shippedFlags(file, changes), ...listen, ...pebble.flags, ...flags];
  const server = startTraced(t, unit, all, pebble.env);
  await certified(server);
  const site = `https://127.0.0.1:${pebble.port}`;
  assert.match((await request(site, pebble.root)).body, /My game/);
  return { ...server, site, node: nodeClients(t, pebble.rootFile) };
}

/** Checks that the unit's sandbox forbids nothing in a trace, and that systemd was told all. */
function checkTrace(unit, trace, state) {
  const outside = (list, permitted) => [...new Set(list)].filter((it) => !permitted.includes(it));
  const calls = trace.match(/(?<=^\d+ +)\w+(?=\()/gm);
  assert.deepEqual(
    outside(["accept4", "connect", "setpriority", "fsync", "exit_group"], calls),
    [],
  );
  assert.deepEqual(outside(calls, [...unit.allowedCalls(), ...ROOT_CALLS]), []);

  const families = trace.match(/(?<=socket(pair)?\()\w+/g);
  assert.deepEqual(outside(families, unit.settings("RestrictAddressFamilies")[0].split(" ")), []);

  const opened = trace.matchAll(/(?:<([^<>]+)>, )?"([^"]+)", [\w|]*O_(?:WRONLY|RDWR|CREAT)/g);
  const written = [...opened].map(([, folder = "/", path]) => resolve(folder, path));
  assert.ok(written.includes(`${state}/rooms.checkpoint.new`));
  assert.deepEqual(
    written.filter((path) => !path.startsWith(`${state}/`)),
    [],
  );
  assert.match(trace, /"FDSTORE=1.*"READY=1".*"WATCHDOG=1".*"STOPPING=1"/s);
}

test("the relay's unit allows all that it does with TLS, pages and keys", async (t) => {
  const keyFile = join(scratch(), "ticket.key");
  writeFileSync(keyFile, "k".repeat(32), { mode: 0o600 });
  const relay = await startOnline(t, RELAY_UNIT, "roomlet-tls.env", [
    ...["--ticket-key-file", keyFile, "--tickets-optional"],
    ...["--admin", "127.0.0.1:0", "--io-threads", "2"],
  ]);
  const me = await relay.node(relay.site.replace("https", "wss"), "Ada");
  await me.create();
  process.kill(relay.pid, "SIGHUP");
  await logged(relay, /read the key file again/);
  me.close();
  checkTrace(RELAY_UNIT, await relay.finish(), relay.state);
});

test("the hub's unit allows all that it does, and it is ready once its database is", async (t) => {
  const ports = ["--listen", "127.0.0.1:0", "--relay-listen", "127.0.0.1:0"];
  const hub = await startOnline(t, HUB_UNIT, "roomlet-hub.env", ports);
  const me = await hub.node(hub.site, "Ada");
  await me.hub.setPassword("correct horse", { name: "Ada" });
  await me.quickMatch();
  await me.hub.save("wins", 1);
  process.kill(hub.pid, "SIGHUP");
  await logged(hub, /read the key file again/);
  me.close();
  const trace = await hub.finish();
  checkTrace(HUB_UNIT, trace, hub.state);
  assert.match(trace.split('"READY=1"')[0], /hub\.sqlite-wal/);
});

test("with the flags for a proxy, the relay plays, and a reload does not end it", async (t) => {
  // The unit adds no flags, since they could clash with an older file's, or with a plain binary.
  assert.deepEqual(RELAY_UNIT.command([], ""), [RELAY]);
  const relay = startTraced(t, RELAY_UNIT, shippedFlags());
  const [, port] = RELAY_LISTENING.exec(await logged(relay, RELAY_LISTENING));
  const me = await connect(`127.0.0.1:${port}`, { game: "test" });
  t.after(() => me.close());
  await me.create();
  process.kill(relay.pid, "SIGHUP");
  await logged(relay, /ignored SIGHUP/);
  me.close();
  await relay.finish();
});
