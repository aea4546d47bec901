// Asks the relay each second, and shows what it says.

import { FIGURES } from "./figures.js";
import { addGraph } from "./graph.js";
import { History } from "./history.js";
import { showStatus } from "./status.js";
import { showDisconnects, showRooms } from "./tables.js";

/** @param {string} path */
async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(5000) });
  // A proxy answers for a relay that is down.
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response;
}

async function ask() {
  const rooms = await (await get("rooms.json")).json();
  const lines = [...(await (await get("metrics")).text()).matchAll(/^roomlet_(\S+) (\S+)$/gm)];
  const metrics = Object.fromEntries(lines.map(([, name, value]) => [name, Number(value)]));
  return { rooms, metrics };
}

const history = new History();
const graphs = FIGURES.map(addGraph);

for (;;) {
  const answer = await ask().catch(() => null);
  const time = Date.now();
  if (answer) {
    history.add(answer.metrics, time);
    showRooms(answer.rooms, answer.metrics.rooms);
    showDisconnects(answer.metrics);
  } else {
    history.miss(time);
  }
  showStatus(history);
  for (const draw of graphs) draw(history, time);
  await new Promise((resolve) => setTimeout(resolve, 1000));
}
