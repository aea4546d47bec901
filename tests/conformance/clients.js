// The clients under test. docs/internals/conformance.md says how to add one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { complaints, spawnEngine } from "../godot/support/engine.js";

/** The addon logs a slip in sending as well as returning it, and scenarios make such slips. */
const LOGGED_SLIP = /roomlet: .*\((bad_field|bad_position|not_host|queue_full|too_large)\)/;

/**
 * `start(port)` runs a puppet, and returns `{ child, ended, output() }`. `ended` resolves to its
 * exit status. `complaints(output)` lists what it should not have printed.
 */
export const CLIENTS = [
  {
    name: "javascript",
    transports: ["ws"],
    start: (port) => startProgram(process.execPath, [local("puppets/node.js"), port]),
    complaints: (output) => (output ? [output] : []),
  },
  {
    name: "godot",
    transports: ["udp", "tcp", "ws", "wss"],
    start: (port) => spawnEngine(["--script", "res://tests/conformance/puppet.gd", "--", port]),
    complaints: (output) => complaints(output).filter((text) => !LOGGED_SLIP.test(text)),
  },
];

const local = (path) => fileURLToPath(new URL(path, import.meta.url));

function startProgram(program, args) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => (output += text));
  }
  const ended = once(child, "close").then(([status, signal]) => signal ?? status);
  return { child, ended, output: () => output };
}
