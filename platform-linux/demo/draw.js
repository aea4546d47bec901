// Paints the lawn and the players.

import { BUSHES, distance, HEIGHT, RADIUS, WIDTH } from "./arena.js";

/** @import { Point } from "./arena.js" */
/** @import { Match } from "./messages.js" */
/** @import { Player } from "./roomlet/index.js" */
/** @typedef {Player & { color: string, mine: boolean, at: Point }} Figure */

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
/** @type {Map<number, Point>} A point that lags behind each player, to show their motion. */
const tails = new Map();

/** @type {(color: string, x: number, y: number, width: number, height?: number) => void} */
function oval(color, x, y, width, height = width) {
  pen.fillStyle = color;
  pen.beginPath();
  pen.ellipse(x, y, width, height, 0, 0, 2 * Math.PI);
  pen.fill();
}

/** @type {(figures: Figure[], match: Match | null, now: number) => void} */
export function draw(figures, match, now) {
  const scale = (canvas.clientWidth * devicePixelRatio) / WIDTH;
  // Setting the size also clears the canvas.
  canvas.width = WIDTH * scale;
  canvas.height = HEIGHT * scale;
  pen.scale(scale, scale);
  pen.font = `bold ${canvas.clientWidth < 500 ? 26 : 17}px system-ui, sans-serif`;
  pen.textAlign = "center";
  drawLawn();
  for (const figure of figures.sort((a, b) => a.at.y - b.at.y)) drawFigure(figure, match, now);
}

function drawLawn() {
  for (let x = 0; x < WIDTH; x += 80) {
    for (let y = 0; y < HEIGHT; y += 80) {
      pen.fillStyle = (x + y) % 160 ? "#226b62" : "#257268";
      pen.fillRect(x, y, 81, 81);
    }
  }
  for (let i = 1; i < 40; i++) {
    const [x, y] = [(i * i * 97) % WIDTH, (i * 233) % HEIGHT];
    for (const blade of [-4, 0, 4]) oval("#3d9578", x + blade, y, 1.3, blade ? 3 : 6);
    if (i % 3 === 0) oval("#ffe9f4", x, y - 7, 3);
  }
  for (const { x, y, radius } of BUSHES) {
    oval("#0003", x + 3, y + 10, radius + 3, radius);
    for (let leaf = 0; leaf < 9; leaf++) {
      const [dx, dy] = [Math.cos(leaf * 0.7) * radius, Math.sin(leaf * 0.7) * radius];
      oval("#339c6d", x + dx * 0.62, y + dy * 0.62, radius * 0.42);
    }
    oval("#45b27b", x - 3, y - 5, radius * 0.66);
    oval("#62c98f", x - radius / 4, y - radius / 3, radius / 4, radius / 6);
  }
}

/** @type {(figure: Figure, match: Match | null, now: number) => void} */
function drawFigure({ id, name, color, away, mine, at }, match, now) {
  const tail = tails.get(id) ?? at;
  const lean = { x: at.x - tail.x, y: at.y - tail.y };
  tails.set(id, { x: tail.x + lean.x / 6, y: tail.y + lean.y / 6 });
  const pace = Math.min(1, distance(at, tail) / 20);
  const look = pace / (distance(at, tail) || 1);
  const hop = Math.abs(Math.sin(now / 90)) * 6 * pace;
  const isIt = match?.it === id;

  pen.save();
  pen.translate(at.x, at.y);
  pen.globalAlpha = away ? 0.35 : 1;
  oval("#fff2", -lean.x, 12 - lean.y, 12 * pace);
  oval("#0003", 0, RADIUS - 3, RADIUS - 2, 8);
  if (isIt) {
    const glow = now < match.huntAt ? "#dff6ff" : "#ff5470";
    oval(`${glow}44`, 0, -hop, RADIUS + 18 + 3 * Math.sin(now / 130));
    for (let i = 0; i < 10; i++) {
      const angle = (i * Math.PI) / 5 + now / 400;
      oval(glow, Math.cos(angle) * RADIUS, Math.sin(angle) * RADIUS - hop, 9);
    }
  }
  oval(color, 0, -hop, RADIUS);
  for (const side of [-8, 8]) {
    const [x, y] = [side + lean.x * look * 7, lean.y * look * 6 - 4 - hop];
    oval("#fff", x, y, 7, away ? 1 : 8);
    oval("#14152e", x + lean.x * look * 3, y + lean.y * look * 3, 4, away ? 1 : 4);
  }
  const wait = isIt ? Math.ceil((match.huntAt - now) / 1000) : 0;
  pen.fillStyle = "#fff";
  pen.fillText(wait > 0 ? `${wait}…` : mine ? "You" : name, 0, at.y < 70 ? 60 : -42, 170);
  pen.restore();
}
