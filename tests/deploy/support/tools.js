import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import dgram from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { until } from "../../web/support/browser.js";

export const local = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
export const RELAY = process.env.ROOMLET || local("target/debug/roomlet");
/** Where scripts/setup unpacks programs. */
const TOOLS = ["unpacked/usr/bin", "unpacked/usr/sbin", "pebble"];
const PATH = [process.env.PATH, ...TOOLS.map((it) => local(`target/tools/${it}`))].join(delimiter);
const SCRATCH = mkdtempSync(join(tmpdir(), "roomlet-deploy-"));
process.once("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/** Runs a program to its end. `output` is both of its streams. */
export function run(program, args, input) {
  const options = { input, encoding: "utf8", env: { ...process.env, PATH } };
  const { error, status, stdout, stderr } = spawnSync(program, args, options);
  if (error) throw new Error(`${program} did not run (${error.code}): run scripts/setup`);
  return { status, output: stdout + stderr };
}

/** Runs a server until it is stopped, or the test ends. It gets no environment but `env`. */
export function startTool(t, program, args, env = {}) {
  const child = spawn(program, args, { env: { PATH, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const closed = new Promise((resolve) => child.once("close", resolve));
  let log = "";
  child.once("error", (error) => (log += `${error.code}: run scripts/setup`));
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  const stop = (signal = "SIGKILL") => (child.kill(signal), closed);
  t.after(() => stop());
  return {
    pid: child.pid,
    log: () => log,
    stop,
    /** Resolves to the first truthy result of `check`, unless the program ends first. */
    ready: (check) =>
      until(`${program} is ready`, () => {
        assert.equal(child.exitCode, null, `${program} ended\n${log}`);
        return check().catch(() => false);
      }),
  };
}

let nextPort = randomInt(10_000, 30_000);

/**
 * A port that is free for TCP and UDP, for a program that must be told one. It is below those that
 * Linux hands out, so no other socket takes it by chance.
 */
export async function freePort() {
  const port = nextPort++;
  const tcp = net.createServer().listen(port, "127.0.0.1");
  const udp = dgram.createSocket("udp4").bind(port, "127.0.0.1");
  const outcomes = await Promise.allSettled([tcp, udp].map((one) => once(one, "listening")));
  await Promise.all([tcp, udp].map((one) => new Promise((resolve) => one.close(resolve))));
  return outcomes.every(({ status }) => status === "fulfilled") ? port : freePort();
}

/** A folder that goes when the tests end, and so after the programs that use it. */
export const scratch = () => mkdtempSync(join(SCRATCH, "folder-"));

/** A folder for `--pages`, whose index says "My game". */
export function gamePages() {
  const folder = scratch();
  writeFileSync(join(folder, "index.html"), "<!doctype html><title>My game</title>");
  return folder;
}

/** The text of a file in deploy/, with each key of `changes` replaced. Each must be in it. */
export function shipped(file, changes = {}) {
  return Object.entries(changes).reduce(
    (text, [old, value]) => {
      assert.ok(text.includes(old), `${file} has no ${old}`);
      return text.replaceAll(old, value);
    },
    readFileSync(local(`deploy/${file}`), "utf8"),
  );
}

/** The flags in an environment file. By default those for a proxy, on a free loopback port. */
export function shippedFlags(file = "roomlet.env", changes = { 6754: "127.0.0.1:0" }) {
  return flagsIn(shipped(file, changes));
}

/** The flags in the text of an environment file. */
export function flagsIn(text) {
  const [, flags] = /^ROOMLET\w*_FLAGS="([^"]*)"$/m.exec(text);
  return flags.trim().split(/\s+/);
}
