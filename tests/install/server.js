// A released relay or hub, run as its operator would run it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";

const RELAY_LISTENING = /listening for native players on 127\.0\.0\.1:(\d+)\D/;
const HUB_LISTENING = /the hub is listening on 127\.0\.0\.1:(\d+)\D/;

export class Server {
  /** The first start chooses these, and a later one keeps them. */
  relayPort = 0;
  hubPort = 0;
  #isHub;
  #command;
  #child;
  #ended;
  #log = "";

  constructor(isHub, command) {
    [this.#isHub, this.#command] = [isHub, command];
    process.once("exit", (status) => {
      this.#child?.kill("SIGKILL");
      if (status) console.error(this.#log);
    });
    process.once("SIGTERM", () => process.exit(1));
  }

  /** What the program prints for these words. */
  output(...words) {
    const [program, ...args] = [...this.#command, ...words];
    return execFileSync(program, args, { encoding: "utf8" }).trim();
  }

  async start(flags) {
    const [relay, hub] = [this.relayPort, this.hubPort].map((port) => `127.0.0.1:${port}`);
    const listen = this.#isHub ? ["--listen", hub, "--relay-listen", relay] : ["--listen", relay];
    const [program, ...args] = [...this.#command, ...listen, ...flags];
    this.#child = spawn(program, args, { stdio: ["ignore", "inherit", "pipe"] });
    this.#ended = once(this.#child, "close");
    this.#log = "";
    await new Promise((resolve, reject) => {
      this.#ended.then(() => reject(new Error(`${program} did not start`)), reject);
      this.#child.stderr.setEncoding("utf8").on("data", (text) => {
        this.#log += text;
        if ((this.#isHub ? HUB_LISTENING : RELAY_LISTENING).test(this.#log)) resolve();
      });
    });
    this.relayPort = RELAY_LISTENING.exec(this.#log)[1];
    this.hubPort = HUB_LISTENING.exec(this.#log)?.[1];
  }

  async stop(signal) {
    this.#child.kill(signal);
    assert.deepEqual(await this.#ended, [0, null]);
  }
}
