// The lawn's shape, and how a player moves on it.

/** @typedef {{ x: number, y: number }} Point */

export const WIDTH = 800;
export const HEIGHT = 640;
export const RADIUS = 24;
export const BUSHES = [
  { x: 400, y: 320, radius: 58 },
  { x: 170, y: 160, radius: 42 },
  { x: 640, y: 150, radius: 34 },
  { x: 160, y: 490, radius: 34 },
  { x: 630, y: 480, radius: 42 },
];

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** @type {(id: number) => Point} */
export const spawn = (id) => ({
  x: WIDTH / 2 + 150 * Math.cos(id * 2.4),
  y: HEIGHT / 2 + 150 * Math.sin(id * 2.4),
});

/**
 * The nearest place where a player fits, which makes them slide along walls and bushes.
 * @type {(point: Point) => Point}
 */
export function confine({ x, y }) {
  for (const bush of BUSHES) {
    const reach = bush.radius + RADIUS;
    if (distance({ x, y }, bush) >= reach) continue;
    const angle = Math.atan2(y - bush.y, x - bush.x);
    x = bush.x + reach * Math.cos(angle);
    y = bush.y + reach * Math.sin(angle);
  }
  return {
    x: Math.max(RADIUS, Math.min(WIDTH - RADIUS, x)),
    y: Math.max(RADIUS, Math.min(HEIGHT - RADIUS, y)),
  };
}
