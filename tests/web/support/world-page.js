// Walks around the example world by its page, and reads the page's text and pixels.

import { until } from "./browser.js";
import { builtBinary } from "./server.js";

const SIZE = 600;
const PIXELS_PER_UNIT = SIZE / 860;

export const WORLD = builtBinary("roomlet-world");
export const VIEWPORT = { width: SIZE, height: SIZE };
export const PORTAL = [1100, 700];
export const [SHEEP, SLIME] = ["fbf6e9", "8cf0a0"];

/** With no GPU, two pages at 60 frames a second would starve a small machine. */
export const drawSlowly = (page) =>
  page.addInitScript(() => (window.requestAnimationFrame = (draw) => setTimeout(draw, 80)));

export const positionOf = async (page) =>
  (await page.innerText("#position")).split(",").map(Number);

/** The middle of all pixels of a colour, in the map's units from the page's own player, or `null`. */
export function find(page, color) {
  const look = ([color, scale]) => {
    const canvas = document.querySelector("canvas");
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new DataView(data.buffer);
    let [x, y, count] = [0, 0, 0];
    for (let i = 0; i < data.length / 4; i++) {
      if (pixels.getUint32(4 * i) >>> 8 !== color) continue;
      [x, y, count] = [x + (i % width), y + Math.floor(i / width), count + 1];
    }
    return count ? [x, y].map((sum) => (sum / count - width / 2) / scale) : null;
  };
  return page.evaluate(look, [parseInt(color, 16), PIXELS_PER_UNIT]);
}

export async function clickOn(page, place) {
  const at = await positionOf(page);
  await page.mouse.click(...place.map((to, axis) => SIZE / 2 + (to - at[axis]) * PIXELS_PER_UNIT));
}

export async function walkTo(page, [x, y]) {
  await until(`the walker is at ${x}, ${y}`, async () => {
    const at = await positionOf(page);
    if (Math.hypot(at[0] - x, at[1] - y) < 5) return true;
    await clickOn(page, [x, y]);
  });
}
