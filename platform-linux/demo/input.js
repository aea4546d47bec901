// Turns the keyboard, and dragging on the lawn, into a direction.

import { $ } from "./dom.js";

/** @import { Point } from "./arena.js" */

const FULL_SPEED_PX = 32;
const held = new Set();
/** @type {{ from: Point, to: Point } | null} */
let drag = null;

addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
  if (event.code.startsWith("Arrow") && !$("room").hidden) event.preventDefault();
  held.add(event.code);
});
addEventListener("keyup", (event) => held.delete(event.code));
// A key that is let go in another tab sends no keyup here.
addEventListener("blur", () => held.clear());

$("arena").onpointerdown = ({ x, y, pointerId }) => {
  $("arena").setPointerCapture(pointerId);
  drag = { from: { x, y }, to: { x, y } };
};
$("arena").onpointermove = ({ x, y }) => drag && (drag.to = { x, y });
$("arena").onpointerup = $("arena").onpointercancel = () => (drag = null);

/** @param {string[]} codes */
const pressed = (...codes) => Number(codes.some((code) => held.has(code)));

/** Where the player wants to go, with a length of 1 at most. */
export function direction() {
  let x = pressed("ArrowRight", "KeyD") - pressed("ArrowLeft", "KeyA");
  let y = pressed("ArrowDown", "KeyS") - pressed("ArrowUp", "KeyW");
  if (drag) {
    x += (drag.to.x - drag.from.x) / FULL_SPEED_PX;
    y += (drag.to.y - drag.from.y) / FULL_SPEED_PX;
  }
  const length = Math.max(1, Math.hypot(x, y));
  return { x: x / length, y: y / length };
}
