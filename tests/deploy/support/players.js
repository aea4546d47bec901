// Clients that trust the authority in `rootFile`, and verify their server as they would any other.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { connect } from "../../../clients/js/src/index.js";
import { startGodot } from "../../godot/support/godot.js";
import { launchBrowser } from "../../web/support/browser.js";
import { ENGINES } from "../../web/support/engines.js";
import { run, scratch } from "./tools.js";

/** Returns a `connect` for Node, whose client has no option for an authority or a source address. */
export function nodeClients(t, rootFile) {
  const { connect: connectTls } = tls;
  let extra;
  // A connection that names its own authority is not a client's.
  t.mock.method(tls, "connect", (options, done) =>
    connectTls(options.ca ? options : { ...options, ca: readFileSync(rootFile), ...extra }, done),
  );
  return async (address, name, socketOptions = {}, options = {}) => {
    extra = { autoSelectFamily: true, ...socketOptions };
    const me = await connect(address, { game: "test", name, ...options });
    t.after(() => me.close());
    return me;
  };
}

/** A Godot whose `vars.options` are for `client.open`. */
export async function startTrustingGodot(t, rootFile) {
  const godot = await startGodot(t, { scope: "res://tests/support/player.gd" });
  const trust = `
    var root := X509Certificate.new()
    root.load(path)
    vars.options = {game = "test", name = "Godot", storage = null, tls = TLSOptions.client(root)}`;
  await godot.run(trust, { path: rootFile });
  return godot;
}

/** Seats such a Godot, with a new client. `vars.heard` is then the texts of its events. */
export function seatGodot(godot, address, code) {
  const enter = `
    vars.erase("client")
    await enter(address, vars.options, code)
    vars.heard = []
    var heard: Array = vars.heard
    room.event_received.connect(func(data, _from, _channel):
      heard.append(data.get_string_from_utf8()))`;
  return godot.run(enter, { address, code });
}

/** Makes a browser's store of authorities in `folder`. */
function trustIn(folder, rootFile) {
  mkdirSync(folder, { recursive: true });
  const add = ["-A", "-d", `sql:${folder}`, "-n", "test", "-t", "C,,", "-i", rootFile];
  if (rootFile) assert.deepEqual(run("certutil", add), { status: 0, output: "" });
}

/** Opens a page in the browser that `launch` starts while the variable `name` has `value`. */
async function openWith(t, name, value, launch) {
  const old = process.env[name];
  process.env[name] = value;
  const browser = await launch().finally(() => (process.env[name] = old));
  t.after(() => browser.close());
  return browser.newPage();
}

/** A page of Chromium, which finds its authorities in its home. */
export function openChromium(t, rootFile) {
  const home = scratch();
  trustIn(join(home, ".pki/nssdb"), rootFile);
  return openWith(t, "HOME", home, launchBrowser);
}

/** A page of Firefox. Its profile is made as it starts, so a script in its place adds the authority. */
export function openFirefox(t, rootFile) {
  const folder = scratch();
  trustIn(folder, rootFile);
  const script = `#!/bin/sh\ncp "${folder}"/*.db "$HOME"\nPATH=\${PATH#*:} exec firefox-esr "$@"\n`;
  writeFileSync(join(folder, "firefox-esr"), script, { mode: 0o755 });
  return openWith(t, "PATH", folder + delimiter + process.env.PATH, ENGINES.Firefox);
}

/** Joins from a page, with the client that is served beside it. `heard` is then the texts of its events. */
export const joinFrom = (page, address, code) =>
  page.evaluate(
    async ([address, code]) => {
      const { connect } = await import(new URL("roomlet/index.js", globalThis.location.href));
      const me = await connect(address, { game: "test", name: "Browser" });
      globalThis.me = me;
      globalThis.room = await (code ? me.join(code) : me.quickMatch());
      globalThis.heard = [];
      globalThis.room.on("eventReceived", (bytes) =>
        globalThis.heard.push(new TextDecoder().decode(bytes)),
      );
    },
    [address, code],
  );

/** The texts in a `record` of events. */
export const texts = (events) => events.map(([, text]) => text);
