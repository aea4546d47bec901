// Draws a map around the player, and shades what is beyond the edge of its view.

import { label, oval, person, portal } from "./figures.js";
import { CAVE, drawGround, MEADOW, propPlaces } from "./scenery.js";

/** @import { Room, Smoother } from "./roomlet/index.js" */
/** @import { Figure, Pen } from "./figures.js" */
/** @import { Layout } from "./messages.js" */
/** @import { Walker } from "./walker.js" */
/**
 * @typedef {object} Scene
 * @property {Room} room
 * @property {Layout} layout
 * @property {Walker} walker
 * @property {Map<number, string>} names
 * @property {Map<number, Smoother>} players
 * @property {Map<number, Smoother>} npcs
 */

/** Enough of the map for the whole view, wherever in its cell the player stands. */
const SHOWN_UNITS = 860;
const MIN_SCALE = 0.55;
/** How far any scenery reaches from its place. */
const OVERHANG = 90;
const PULL_MS = 500;

export class Screen {
  #pen;
  #centre = [0, 0];
  #scale = 1;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#pen = /** @type {Pen} */ (canvas.getContext("2d"));
  }

  /** @param {{ x: number, y: number }} point In the window. */
  toMap({ x, y }) {
    const offset = [x - innerWidth / 2, y - innerHeight / 2];
    return offset.map((along, axis) => this.#centre[axis] + along / this.#scale);
  }

  /** @param {Scene} scene @param {number[]} at @param {number} nowMs */
  draw(scene, at, nowMs) {
    const pen = this.#pen;
    const { room, layout, walker } = scene;
    const theme = room.name === "@cave" ? CAVE : MEADOW;
    this.#aim(at, theme.beyond);
    /** @param {number[]} place */
    const isShown = ([x, y]) =>
      Math.abs(x - at[0]) < innerWidth / 2 / this.#scale + OVERHANG &&
      Math.abs(y - at[1]) < innerHeight / 2 / this.#scale + OVERHANG;
    drawGround(pen, layout, theme, isShown);
    stand(pen, layout.portal, portal, nowMs);

    /** @param {number} id */
    const personOf = (id) => person(id, scene.names.get(id) ?? "", room.players.get(id)?.away);
    const figures = propPlaces(layout)
      .filter(isShown)
      .map((at) => ({ at, figure: theme.prop }));
    figures.push({ at, figure: personOf(room.me) });
    for (const [id, path] of scene.players) {
      figures.push({ at: path.sample(nowMs) ?? at, figure: personOf(id) });
    }
    for (const path of scene.npcs.values()) {
      const [now, before] = [nowMs, nowMs - 100].map((time) => path.sample(time) ?? at);
      figures.push({ at: now, figure: now[0] < before[0] ? mirrored(theme.npc) : theme.npc });
    }
    figures.sort((a, b) => a.at[1] - b.at[1]);
    for (const { at, figure } of figures) stand(pen, at, figure, nowMs);

    drawViewEdge(pen, walker.cell, Number(room.cellSize));
    if (walker.lastPull && nowMs - walker.lastPull.timeMs < PULL_MS)
      drawPull(pen, walker.lastPull.from, at);
  }

  /** @param {number[]} centre @param {string} background */
  #aim(centre, background) {
    const pen = this.#pen;
    const [width, height] = [innerWidth, innerHeight].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (pen.canvas.width !== width || pen.canvas.height !== height)
      Object.assign(pen.canvas, { width, height });
    this.#centre = centre;
    this.#scale = Math.max(Math.min(innerWidth, innerHeight) / SHOWN_UNITS, MIN_SCALE);
    pen.resetTransform();
    pen.fillStyle = background;
    pen.fillRect(0, 0, width, height);
    const zoom = this.#scale * devicePixelRatio;
    pen.setTransform(zoom, 0, 0, zoom, width / 2 - centre[0] * zoom, height / 2 - centre[1] * zoom);
  }
}

/** @type {(figure: Figure) => Figure} */
const mirrored = (figure) => (pen, timeMs) => {
  pen.scale(-1, 1);
  figure(pen, timeMs);
};

/** @param {Pen} pen @param {number[]} at @param {Figure} figure @param {number} nowMs */
function stand(pen, [x, y], figure, nowMs) {
  pen.save();
  pen.translate(x, y);
  figure(pen, nowMs);
  pen.restore();
}

/** The view is the player's cell and the eight around it. @param {Pen} pen @param {number[]} cell @param {number} size */
function drawViewEdge(pen, cell, size) {
  const [left, top] = cell.map((index) => (index - 1) * size);
  const [side, far] = [3 * size, 50 * size];
  pen.beginPath();
  pen.rect(left - far, top - far, 2 * far, 2 * far);
  pen.rect(left, top, side, side);
  pen.fillStyle = "#10203866";
  pen.fill("evenodd");

  [pen.strokeStyle, pen.lineWidth] = ["#ffffff26", 1.5];
  pen.strokeRect(left + size, top, size, side);
  pen.strokeRect(left, top + size, side, size);
  [pen.strokeStyle, pen.lineWidth] = ["#ffffff", 3];
  pen.setLineDash([14, 11]);
  pen.strokeRect(left, top, side, side);
  pen.setLineDash([]);
  label(pen, "The edge of your view", left + side / 2, top - 12);
}

/** @param {Pen} pen @param {number[]} from @param {number[]} to */
function drawPull(pen, from, to) {
  oval(pen, "#ff3b3080", from[0], from[1] - 14, 14, 15);
  label(pen, "Too fast!", to[0], to[1] + 28, "#ff9d8f");
}
