// Turns the keyboard, and dragging on the lawn, into a direction.

import { $ } from "./dom.js";

/** @import { Point } from "./arena.js" */

const FULL_SPEED_PX = 32;
const held = new Set();
/** @type {{ pointerId: number, from: Point, to: Point } | null} */
let drag = null;

addEventListener("keydown", (event) => {
  const { code, target } = event;
  const isArrow = code.startsWith("Arrow");
  // An empty field has no use for the arrows, so a player who has just said something can run.
  const isTyping = target instanceof HTMLInputElement && (target.value || !isArrow);
  if (code === "Escape") $("say").blur();
  if (isTyping || event.ctrlKey || event.metaKey) return;
  if (isArrow && !$("room").hidden) event.preventDefault();
  held.add(code);
});
addEventListener("keyup", (event) => held.delete(event.code));
// A key that is let go in another tab sends no keyup here.
addEventListener("blur", () => held.clear());

// Only the first finger steers.
$("arena").onpointerdown = ({ x, y, pointerId }) => {
  $("say").blur();
  $("arena").setPointerCapture(pointerId);
  drag ??= { pointerId, from: { x, y }, to: { x, y } };
};
$("arena").onpointermove = ({ x, y, pointerId }) => {
  if (drag?.pointerId === pointerId) drag.to = { x, y };
};
// The lawn may be gone by the time that the finger lifts.
onpointerup = onpointercancel = ({ pointerId }) => {
  if (drag?.pointerId === pointerId) drag = null;
};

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
