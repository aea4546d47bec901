// What stands on a map. Each is drawn with its feet at the origin.

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {(pen: Pen, timeMs: number) => void} Figure */

const CLOAKS = ["#f2604c", "#4c8df2", "#f2b63c", "#b06cf0", "#f078b4", "#2cc4b8"];
const INK = "#232b38";

/** @type {(pen: Pen, color: string, x: number, y: number, rx: number, ry?: number) => void} */
export function oval(pen, color, x, y, rx, ry = rx) {
  pen.fillStyle = color;
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, 0, 0, 2 * Math.PI);
  pen.fill();
}

/** @type {(pen: Pen, color: string, ...corners: number[]) => void} */
function polygon(pen, color, ...corners) {
  pen.fillStyle = color;
  pen.beginPath();
  for (let i = 0; i < corners.length; i += 2) pen.lineTo(corners[i], corners[i + 1]);
  pen.fill();
}

/** @type {(pen: Pen, radius: number) => void} */
const shadow = (pen, radius) => oval(pen, "#00000030", 0, 0, radius, radius / 3);

/** @type {(pen: Pen, text: string, x: number, y: number, color?: string) => void} */
export function label(pen, text, x, y, color = "#ffffff") {
  pen.font = "bold 16px system-ui, sans-serif";
  [pen.textAlign, pen.lineJoin, pen.lineWidth] = ["center", "round", 4];
  [pen.strokeStyle, pen.fillStyle] = [INK, color];
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** @type {(id: number, name: string, isAway?: boolean) => Figure} */
export const person = (id, name, isAway) => (pen) => {
  const cloak = CLOAKS[id % CLOAKS.length];
  if (isAway) pen.globalAlpha = 0.45;
  shadow(pen, 18);
  oval(pen, cloak, 0, -14, 14, 15);
  oval(pen, "#ffdcb8", 0, -33, 11);
  polygon(pen, cloak, -16, -37, 16, -37, 3, -60);
  for (const x of [-4, 4]) oval(pen, INK, x, -32, 1.6, 2);
  label(pen, name, 0, -66);
};

/** @type {Figure} */
export function sheep(pen, timeMs) {
  const bob = Math.sin(timeMs / 130);
  shadow(pen, 18);
  for (const x of [-8, 7]) oval(pen, INK, x + bob * Math.sign(x) * 2, -4, 2.5, 6);
  for (const [x, y] of [
    [-10, -15],
    [-3, -21],
    [6, -19],
    [4, -13],
    [-3, -13],
  ])
    oval(pen, "#fbf6e9", x, y + bob, 9);
  oval(pen, INK, 16, -19 + bob, 7, 6);
  oval(pen, "#ffffff", 18, -20 + bob, 1.4);
}

/** @type {Figure} */
export function slime(pen, timeMs) {
  const squash = 2 * Math.sin(timeMs / 170);
  oval(pen, "#8cf0a022", 0, -9, 28, 22);
  oval(pen, "#8cf0a0", 0, -11 + squash, 15 + squash, 12 - squash);
  for (const x of [1, 8]) oval(pen, INK, x, -12 + squash, 1.8, 2.4);
}

/** @type {Figure} */
export function tree(pen) {
  shadow(pen, 30);
  polygon(pen, "#7a5236", -6, 0, 6, 0, 4, -30, -4, -30);
  for (const [x, y] of [
    [-15, -38],
    [15, -38],
    [0, -56],
  ])
    oval(pen, "#2f7d4b", x, y, 22);
  oval(pen, "#459a58", -6, -55, 15, 14);
  oval(pen, "#459a58", 15, -42, 11, 9);
}

/** @type {Figure} */
export function crystal(pen) {
  oval(pen, "#7fd4ff18", 0, -16, 44, 36);
  polygon(pen, "#5a8fe0", -6, 0, -22, -18, -21, -31, -9, -24, 2, 0);
  polygon(pen, "#5a8fe0", 4, 0, 11, -20, 22, -24, 21, -12, 10, 0);
  polygon(pen, "#7fd4ff", -7, 0, -10, -36, 0, -52, 10, -36, 7, 0);
  polygon(pen, "#c8efff", 0, 0, 0, -52, 10, -36, 7, 0);
}

/** @type {Figure} */
export function portal(pen, timeMs) {
  oval(pen, "#c58cff44", 0, 0, 62, 50);
  oval(pen, "#d9d4e4", 0, 0, 46, 38);
  oval(pen, "#32175e", 0, 0, 39, 31);
  [pen.strokeStyle, pen.lineWidth, pen.lineCap] = ["#c58cff", 3, "round"];
  for (let ring = 1; ring <= 4; ring++) {
    const start = timeMs / (200 + 120 * ring) + 2 * ring;
    pen.beginPath();
    pen.ellipse(0, 0, 8 * ring, 6.3 * ring, 0, start, start + 4);
    pen.stroke();
  }
  label(pen, "Portal", 0, -50, "#e6ccff");
}
