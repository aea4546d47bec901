// Chat and names, in the demo and the example world.

import assert from "node:assert/strict";
import * as tagMessages from "../../platform-linux/demo/messages.js";
import * as worldMessages from "../../examples/world/page/messages.js";
import { until } from "./support/browser.js";
import { tagScenario, worldScenario } from "./support/scenario.js";
import { hold, rename, row, say, shows, walkToCorner } from "./support/tag-page.js";
import { positionOf } from "./support/world-page.js";

/** Types as a person does, into whatever has the focus. */
async function sayTwoLines(page) {
  await page.click("#say");
  await page.keyboard.type("one\nsaw\n");
  await shows(page, "#log li", "Ada saw");
}

/** `send(text)` is another player's, and is called four times. */
async function assertReaderIsLeftAlone(page, send) {
  const log = page.locator("#log");
  const hear = (text) => (send(text), shows(page, "#log li", text));
  for (const n of [1, 2, 3]) await hear("long ".repeat(39) + n);
  assert.ok(await log.evaluate((log) => log.scrollTop > 8), "the log follows new lines");
  await log.evaluate((log) => (log.scrollTop = 0));
  await hear("news");
  assert.equal(await log.evaluate((log) => log.scrollTop), 0);
}

tagScenario("the demo's chat keeps the focus and a reader's place", async ({ open, bot }) => {
  const room = await (await bot("Cy")).create({ tickRate: 25 });
  const ada = await open("Ada");
  await ada.fill("#join-code", room.code);
  await ada.click("#join button");
  await sayTwoLines(ada);
  await walkToCorner(ada, "Ada");
  await ada.keyboard.press("Escape");
  assert.equal(await ada.locator("#say:focus").count(), 0);
  await assertReaderIsLeftAlone(ada, (text) => room.send(text, { channel: tagMessages.CHAT }));
});

tagScenario("no two players in the demo share a name or a colour", async ({ open, bot }) => {
  const ada = await open("Ada");
  await ada.click("#quick");
  await row(ada, "Ada").waitFor();
  const [twin, code] = [await bot("Ada"), await ada.innerText("#code")];
  // Ids are not reused, so the eighth to come would have the first one's colour.
  for (let i = 0; i < 7; i++) await (await twin.join(code)).leave();
  (await twin.join(code)).send("It is me.", { channel: tagMessages.CHAT });
  await shows(ada, "#log li", "Ada 2 It is me.");
  const colors = await until("the twin is listed", async () => {
    const blobs = ada.locator("#players li[value='2'] .blob, #players li[value='10'] .blob");
    const found = await blobs.evaluateAll((all) => all.map((blob) => blob.style.color));
    return found.length === 2 && found;
  });
  assert.notEqual(colors[0], colors[1]);
  assert.deepEqual(await ada.locator("#players span").allInnerTexts(), ["Ada", "Ada 2"]);
});

worldScenario("the world's chat keeps the focus, a draft and a refused line", async (world) => {
  const ada = await world.open("Eve");
  await ada.fill("#say", "half typed");
  await rename(ada, "Ada");
  assert.equal(await ada.inputValue("#say"), "half typed");
  await ada.fill("#say", "");
  await sayTwoLines(ada);
  assert.deepEqual(await ada.locator("#log li").allInnerTexts(), ["Ada one", "Ada saw"]);
  const [from] = await positionOf(ada);
  await hold(ada, ["ArrowLeft"], () =>
    until("Ada walks", async () => (await positionOf(ada))[0] < from),
  );

  const room = await (await world.bot("Cy")).joinOrCreate("@meadow");
  await assertReaderIsLeftAlone(ada, (text) => room.send(text, { channel: worldMessages.CHAT }));

  await say(ada, "last");
  await shows(ada, "#log li", "Ada last");
  // In one task, so that no slowness of the test lets the budget grow between the lines.
  await ada.locator("#say").evaluate((input) => {
    for (let i = 0; i < 8; i++) {
      input.value = `line${i}`;
      input.form.requestSubmit();
    }
  });
  await shows(ada, "#log", "too fast");
  await until("each line is either said or back in the box", async () => {
    const all = (await ada.innerText("#log")) + (await ada.inputValue("#say"));
    return (
      all
        .match(/line\d/g)
        .sort()
        .join("") === "line0line1line2line3line4line5line6line7"
    );
  });
  const returned = (await ada.inputValue("#say")).split(" ");
  assert.ok(returned.length > 1);
  assert.deepEqual(returned, returned.toSorted());
});

worldScenario("the world's list tells twins apart, shows who is away, and ends", async (world) => {
  const ada = await world.open("Ada");
  const twin = await world.open("Ada");
  await shows(ada, "#near", /^Ada 2$/);
  await twin.close();
  await shows(ada, "#near", "Ada 2 (away)");
  await shows(ada, "#count", "1 on this map");
  for (const name of "BCDEF") await (await world.bot(name)).joinOrCreate("@meadow");
  await shows(ada, "#near", /^([^,]+, ){3}[^,]+ and 2 more$/);
});
