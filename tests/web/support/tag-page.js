// Plays the demo as a person does: by its buttons, its text and the pixels of its canvas.

import { WIDTH } from "../../../platform-linux/demo/arena.js";
import { until } from "./browser.js";

/** Waits until the element is visible and has the text. */
export const shows = (page, selector, text) =>
  page.locator(selector, { hasText: text }).first().waitFor();

/** A player's row in the list. */
export const row = (page, name) => page.locator("#players li", { hasText: name });

export const hasBadge = (page, name, badge) =>
  row(page, name).locator("small", { hasText: badge }).waitFor();

export const scoreOf = async (page, name) => Number(await row(page, name).locator("b").innerText());

export async function rename(page, name) {
  await page.fill("#name", name);
  await page.press("#name", "Enter");
}

export async function say(page, text) {
  await page.fill("#say", text);
  await page.press("#say", "Enter");
}

/** Where the page draws a player, in the arena's units: the middle of all that has their colour. */
export function find(page, name) {
  const look = (blob, arenaWidth) => {
    // A player who has come back has a new row.
    if (!blob.isConnected) return null;
    const [red, green, blue] = getComputedStyle(blob).color.match(/\d+/g).map(Number);
    const canvas = document.querySelector("canvas");
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let [x, y, count] = [0, 0, 0];
    for (let i = 0; i < data.length / 4; i++) {
      if (data[4 * i] !== red || data[4 * i + 1] !== green || data[4 * i + 2] !== blue) continue;
      x += i % width;
      y += Math.floor(i / width);
      count++;
    }
    const scale = arenaWidth / width / count;
    return count ? { x: x * scale, y: y * scale } : null;
  };
  return until(`${name} is drawn`, () => row(page, name).locator(".blob").evaluate(look, WIDTH));
}

/** Holds the keys until the promise that `wait` returns has settled. */
export async function hold(page, keys, wait) {
  for (const key of keys) await page.keyboard.down(key);
  await wait();
  for (const key of keys) await page.keyboard.up(key);
}

export const reaches = (page, name, test) =>
  until(`${name} is at ${test}`, async () => test(await find(page, name)));

export const inCorner = ({ x, y }) => x < 35 && y < 35;

export async function start(host, ...others) {
  for (const page of [host, ...others]) await page.click("#ready");
  await shows(host, "#status", `${others.length + 1} of`);
  await host.click("#start");
}

/** Walks to the top left corner, where the walls end every walk at the same spot. */
export const walkToCorner = (page, name, watcher = page) =>
  hold(page, ["ArrowLeft", "ArrowUp"], () => reaches(watcher, name, inCorner));
