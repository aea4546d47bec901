import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { until } from "../../web/support/browser.js";
import { local, scratch } from "./tools.js";

/**
 * Runs a unit's command under a stand-in for systemd, which holds as many sockets as the unit says.
 * The command has the variables of `env`.
 */
export function manage(t, unit, env = {}) {
  const folder = scratch();
  const state = join(folder, "state");
  const [limit = "0"] = unit.settings("FileDescriptorStoreMax");
  const script = local("tests/deploy/support/manager.py");
  const child = spawn("python3", [script, join(folder, "notify"), limit]);
  const closed = once(child, "close");
  t.after(() => (child.stdin.end(), closed));
  let log = "";
  const answers = [];
  child.stderr.on("data", (text) => (log += text));
  createInterface(child.stdout).on("line", (line) => answers.push(JSON.parse(line)));

  const withEnv = ["/usr/bin/env", ...Object.entries(env).map((pair) => pair.join("="))];

  function ask(command) {
    child.stdin.write(`${JSON.stringify(command)}\n`);
    return until("the manager answers", () => answers.shift()).catch((error) => {
      throw new Error(`${error.message}\n${log}`);
    });
  }

  return {
    state,
    log: () => log,
    /** Resolves to the number of held sockets, once the service is ready. */
    start: async (flags) => (await ask([...withEnv, ...unit.command(flags, state)])).held,
    stop: async () => assert.equal((await ask(null)).status, 0, log),
  };
}
