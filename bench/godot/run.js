// Usage: node bench/godot/run.js RELAY_BINARY [SECONDS [ROUNDS]]
// Measures the Godot addon beside ENet, on loopback. scripts/bench-godot runs it.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PROJECT, complaints, spawnEngine } from "../../tests/godot/support/engine.js";
import { startRelay } from "../../tests/web/support/relay.js";

const [relayBinary, seconds = "4", rounds = "3"] = process.argv.slice(2);
const PEERS = 8;
const NODES = 100;
/** How long a process may take to start, beyond the time that it measures. */
const PATIENCE_MS = 30_000;
/** Godot's default of 1,350 bytes suits ENet, but is too large for one of the addon's datagrams. */
const LOADS = [
  { name: "ENet, synchronizers", packetBytes: 1350, isEnet: true },
  { name: "Addon, synchronizers, UDP", packetBytes: 1152 },
  { name: "Addon, synchronizers, TCP", packetBytes: 1350 },
  { name: "Addon, RoomletTransforms", packetBytes: 1152, transforms: true },
];

/** Waits until a Godot has printed a match for `pattern`, and returns its first group. */
function printed({ child, output }, pattern) {
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`Godot did not print ${pattern}:\n${output()}`));
    setTimeout(fail, PATIENCE_MS + 1000 * Number(seconds)).unref();
    child.once("error", reject).once("close", fail);
    child.stdout.on("data", () => {
      const found = pattern.exec(output());
      if (found) resolve(found[1]);
    });
  });
}

async function makeProject() {
  const project = mkdtempSync(join(tmpdir(), "roomlet-bench-"));
  process.once("exit", () => rmSync(project, { recursive: true }));
  cpSync(fileURLToPath(new URL(".", import.meta.url)), project, { recursive: true });
  const addon = process.env.ADDON || join(PROJECT, "addons/roomlet");
  cpSync(addon, join(project, "addons/roomlet"), { recursive: true });
  // Godot learns the addon's class names from an import.
  const editor = spawnEngine(["--import"], {}, project);
  if ((await editor.ended) !== 0) throw new Error(editor.output());
  return project;
}

/** Runs one load, with a process for each peer. */
async function measure(project, relay, { isEnet, packetBytes, transforms = false }) {
  const common = { peers: PEERS, nodes: NODES, seconds: Number(seconds), packetBytes, transforms };
  const address = isEnet ? "" : `127.0.0.1:${relay.port}`;
  const start = (room, isWitness) => {
    const BENCH = JSON.stringify({ ...common, relay: address, room, isWitness });
    return spawnEngine(["--max-fps", "60"], { BENCH }, project);
  };
  const peers = [start("", false)];
  const room = await printed(peers[0], /^room (\S+)\n/m);
  // Counting every node's updates takes CPU, so one client does that, and its CPU is left out.
  while (peers.length < PEERS) peers.push(start(room, peers.length === 1));
  const lines = await Promise.all(peers.map((peer) => printed(peer, /^result (.*)\n/m)));
  for (const text of new Set(peers.flatMap((peer) => complaints(peer.output())))) {
    console.error(text);
  }
  for (const peer of peers) peer.child.kill("SIGKILL");
  await Promise.all(peers.map((peer) => peer.ended));

  const [host, witness, ...clients] = lines.map((line) => JSON.parse(line));
  const fewest = (field) => Math.min(...[witness, ...clients].map((client) => client[field]));
  return {
    hostMs: host.cpuMs,
    clientMs: median(clients.map((client) => client.cpuMs)),
    fps: Math.min(host.fps, fewest("fps")),
    updates: fewest("updates"),
    moves: fewest("moves"),
  };
}

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The cells of a load's row. Each round is compared with ENet's of the same round. */
function cells(runs, enetRuns) {
  const cpu = ["hostMs", "clientMs"].flatMap((field) => {
    const ratios = runs.map((run, round) => run[field] / enetRuns[round][field]);
    const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
    const ratio = runs === enetRuns ? "1" : `${median(ratios).toFixed(2)} (${range})`;
    return [median(runs.map((run) => run[field])).toFixed(2), ratio];
  });
  const worst = (field) => Math.min(...runs.map((run) => run[field])).toFixed(1);
  return [...cpu, ...["fps", "updates", "moves"].map(worst)];
}

// The exit handlers stop the relay and the peers.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
const [project, relay] = await Promise.all([makeProject(), startRelay([], relayBinary)]);
const results = LOADS.map(() => []);
// The loads take turns, so that a slow spell of the machine does not fall on one of them alone.
for (let round = 0; round < Number(rounds); round++) {
  for (const [at, load] of LOADS.entries()) results[at].push(await measure(project, relay, load));
}
console.log(`${PEERS} peers and ${NODES} moving Node3Ds. CPU per frame is the median of the rounds.
The rates are per second, for the worst peer, node and round.

| Load | Host, ms | Times ENet's | Client, ms | Times ENet's | Frames | Updates received | Moves shown |
|---|--:|--:|--:|--:|--:|--:|--:|`);
for (const [at, { name }] of LOADS.entries()) {
  console.log(`| ${[name, ...cells(results[at], results[0])].join(" | ")} |`);
}
process.exit();
