// The game loop: moves this player, smooths the others, and runs the rules while host.

import { confine, spawn } from "./arena.js";
import { draw } from "./draw.js";
import { direction } from "./input.js";
import { withLooks } from "./looks.js";
import { POSITION, readMatch, readPosition } from "./messages.js";
import { Smoother } from "./roomlet/index.js";
import { referee } from "./rules.js";

/** @import { Client, Room } from "./roomlet/index.js" */

const SPEED = 0.27; // Per ms.
const IT_SPEED = 0.31; // Faster, or a chase would never end.

/** @type {(me: Client, room: Room, signal: AbortSignal) => void} */
export function runGame(me, room, signal) {
  // After a reload, the relay still has this player's State.
  let here = readPosition(room.players.get(room.me)?.state.get(POSITION)) ?? spawn(room.me);
  let sent = "";
  let isRefereeing = false;
  let lastFrame = performance.now();
  /** @type {Map<number, Smoother>} */
  const smoothers = new Map();

  /** @param {number} id */
  function track(id) {
    const position = readPosition(room.players.get(id)?.state.get(POSITION));
    if (!position) return;
    const smoother = smoothers.get(id) ?? new Smoother({ delayMs: 100, snapDistance: 200 });
    smoother.push(Math.min(position.time, me.now()), [position.x, position.y]);
    smoothers.set(id, smoother);
  }
  for (const id of room.players.keys()) track(id);
  room.on("stateChanged", (key, _bytes, from) => key === POSITION && track(from));
  room.on("playerLeft", (player) => smoothers.delete(player.id));

  function frame() {
    if (signal.aborted) return;
    requestAnimationFrame(frame);
    // Capped, so that a slow frame is no leap through a bush.
    const elapsed = Math.min(performance.now() - lastFrame, 100);
    lastFrame = performance.now();
    const now = me.now();
    const match = room.status === "started" ? readMatch(room) : null;
    const speed = match?.it !== room.me ? SPEED : now < match.huntAt ? 0 : IT_SPEED;
    const { x, y } = direction();
    here = confine({ x: here.x + x * speed * elapsed, y: here.y + y * speed * elapsed });

    const figures = withLooks(room.players.values()).map((player) => {
      const { id } = player;
      const seen = smoothers.get(id)?.sample(now);
      const at = id === room.me ? here : seen ? { x: seen[0], y: seen[1] } : spawn(id);
      return { ...player, at, mine: id === room.me };
    });
    draw(figures, match, now);
  }

  // Unlike animation frames, ticks go on in a hidden tab.
  room.on("tick", async () => {
    const position = { x: Math.round(here.x), y: Math.round(here.y) };
    if (sent !== JSON.stringify(position)) {
      sent = JSON.stringify(position);
      room.setState(POSITION, JSON.stringify({ ...position, time: Math.round(me.now()) }));
    }
    if (!room.isHost || room.status !== "started" || isRefereeing) return;
    isRefereeing = true;
    await referee(room, me.now()).catch(console.warn); // It can cross a leave or a change of host.
    isRefereeing = false;
  });

  frame();
}
