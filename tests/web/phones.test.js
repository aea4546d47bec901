// The demo and the example world on a small phone, held either way.

import assert from "node:assert/strict";
import { touchScreen, until } from "./support/browser.js";
import { SIDEWAYS, UPRIGHT, tagScenario, worldScenario } from "./support/scenario.js";
import { inCorner, reaches, say, shows } from "./support/tag-page.js";
import { positionOf } from "./support/world-page.js";

const boxOf = (page, selector) => page.locator(selector).boundingBox();

const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Fails unless each element is wholly on the screen, and none covers another or the box `clear`. */
async function assertLaidOut(page, selectors, clear) {
  const { width, height } = page.viewportSize();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  const taken = clear ? [clear] : [];
  for (const selector of selectors) {
    const box = await boxOf(page, selector);
    const fits = box.x >= 0 && box.y >= 0 && box.x + box.width <= width;
    assert.ok(fits && box.y + box.height <= height, `${selector} is off the screen`);
    assert.ok(!taken.some((other) => overlap(box, other)), `${selector} covers something`);
    taken.push(box);
  }
}

for (const [held, device] of Object.entries({ upright: UPRIGHT, sideways: SIDEWAYS })) {
  tagScenario(`the demo plays on a phone held ${held}`, async ({ open, bot }) => {
    const ada = await open("Ada", { device });
    await assertLaidOut(ada, ["#name", "#quick"]);
    await ada.tap("#quick");
    await shows(ada, "#players", "Ada");
    await (await bot("Cy")).join(await ada.innerText("#code"));
    const notice = await until("a notice says who is not ready", async () => {
      await ada.tap("#start");
      return boxOf(ada, "#toast");
    });
    const controls = ["#name", "#leave", "#status", "#ready", "#start"];
    await assertLaidOut(ada, controls, notice);
    await assertLaidOut(ada, [...controls, "canvas"]);

    // The finger lands on the notice, and a second one comes and goes before the first moves.
    const first = { id: 0, x: notice.x + notice.width / 2, y: notice.y + notice.height - 4 };
    const second = { id: 1, x: first.x + 60, y: first.y + 100 };
    const touch = await touchScreen(ada);
    await touch("touchStart", first);
    await touch("touchStart", first, second);
    await touch("touchEnd", second);
    await touch("touchMove", { id: 0, x: first.x - 40, y: first.y - 40 });
    await reaches(ada, "Ada", inCorner);
    await touch("touchEnd");

    await say(ada, "Hello");
    await shows(ada, "#log", "Ada Hello");
  });

  worldScenario(`the world plays on a phone held ${held}`, async ({ open }) => {
    const ada = await open("Ada", { device });
    await say(ada, "A long line that fills the log. ".repeat(6));
    await shows(ada, "#log", "A long line");
    const [x, y] = [device.viewport.width / 2, device.viewport.height / 2];
    const player = { x: x - 50, y: y - 60, width: 100, height: 120 };
    await assertLaidOut(ada, ["header", "aside", "#chat"], player);

    // A held finger leads the player on, whatever a second one does.
    const [first, second] = [0, 1].map((id) => ({ id, x: x + (id ? 40 : -40), y }));
    const touch = await touchScreen(ada);
    await touch("touchStart", first);
    await touch("touchStart", first, second);
    await touch("touchEnd", second);
    const [from] = await positionOf(ada);
    const goal = Math.max(0, from - 100);
    await until("Ada has walked on", async () => (await positionOf(ada))[0] <= goal);
    await touch("touchEnd");
  });
}
