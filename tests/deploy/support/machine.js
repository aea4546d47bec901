// A server on which the guides' commands run as they are written. Its system folders are in a scratch
// folder, its name is 127.0.0.1, and its authority is Pebble.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { manage } from "./manager.js";
import { certified, startPebble } from "./pebble.js";
import { RELAY, flagsIn, gamePages, local, scratch } from "./tools.js";
import { Unit } from "./unit.js";

/** The commands that would change the real machine, or reach another, are replaced by these. */
const STAND_INS = `
  sudo() { "$@"; }
  useradd() { :; }
  ssh() { :; }
  scp() { cp -rL "\${@:2:$#-2}" "$HOME"; }
`;
/** An absolute path, as a word of a command. */
const ABSOLUTE = /(?<=^|[\s<>])\/(?!dev\/(null|urandom)\b)/gm;

/** A repository in which `scripts/build-static` gives the relay that is built already. */
function makeRepository() {
  const folder = scratch();
  for (const name of ["scripts", "dist", "path/to"]) {
    mkdirSync(join(folder, name), { recursive: true });
  }
  for (const name of ["deploy", "clients"]) symlinkSync(local(name), join(folder, name));
  symlinkSync(gamePages(), join(folder, "path/to/my-game"));
  const build = `#!/bin/sh\nln -sf "${RELAY}" "dist/roomlet-$1-$2"\n`;
  writeFileSync(join(folder, "scripts/build-static"), build, { mode: 0o755 });
  return folder;
}

export async function startMachine(t) {
  const pebble = await startPebble(t);
  const [root, home, repository] = [scratch(), scratch(), makeRepository()];
  for (const name of ["usr/local/bin", "etc/systemd/system", "srv"]) {
    mkdirSync(join(root, name), { recursive: true });
  }
  const binary = join(root, "usr/local/bin/roomlet");
  const service = manage(t, new Unit("roomlet", binary), pebble.env);
  const env = {
    PATH: [dirname(binary), dirname(process.execPath), process.env.PATH].join(":"),
    HOME: home,
    NODE_EXTRA_CA_CERTS: pebble.rootFile,
  };
  const host = `127.0.0.1:${pebble.port}`;
  let starts = 0;

  const localize = (text) =>
    text
      .replace(ABSOLUTE, `${root}/`)
      .replace("-g roomlet", `-g ${process.getgid()}`)
      .replace("wss://mygame.duckdns.org", `wss://${host}`)
      .replace("mygame.duckdns.org", "127.0.0.1");

  async function start() {
    const file = readFileSync(join(root, "etc/roomlet/roomlet.env"), "utf8");
    const flags = flagsIn(file.replace(ABSOLUTE, `${root}/`));
    const onFreePorts = flags.map((flag) => (flag === "9754" ? "0" : flag));
    await service.start([...onFreePorts, "--tls-listen", host, ...pebble.flags]);
    starts++;
  }

  const systemd = {
    "sudo systemctl enable --now roomlet": start,
    "sudo systemctl restart roomlet": () => service.stop().then(start),
    "sudo systemctl daemon-reload": () => {},
    "sudo journalctl -f -u roomlet": () => certified(service, starts),
  };

  /** Runs each line of `block` in `cwd`, and resolves to what the last one printed. */
  async function run(block, cwd) {
    let output = "";
    for (const line of block.trim().split("\n")) {
      const exported = /^export (\w+)=(\S+)$/.exec(line);
      if (exported) {
        env[exported[1]] = exported[2];
      } else if (/systemctl|journalctl/.test(line)) {
        assert.ok(systemd[line], `there is no stand-in for ${line}`);
        await systemd[line]();
      } else {
        const script = ["-e", "-o", "pipefail", "-c", STAND_INS + localize(line)];
        output = (await promisify(execFile)("bash", script, { cwd, env })).stdout;
      }
    }
    return output;
  }

  return {
    pebble,
    host,
    home,
    log: service.log,
    path: (name) => join(root, name),
    /** Waits until the relay that runs has its certificate. */
    certified: () => certified(service, starts),
    onServer: (block) => run(block, home),
    onOwnComputer: (block) => run(block, repository),
  };
}
