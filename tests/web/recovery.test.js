// The demo and the example world get their players back in, with nothing kept by the server.

import assert from "node:assert/strict";
import { connectOperator } from "../../clients/js/src/operator.js";
import { OPEN, OPERATOR, sign } from "../../clients/js/test/support/tickets.js";
import { blockSiteData, until } from "./support/browser.js";
import { tagScenario, worldScenario } from "./support/scenario.js";
import { hasBadge, row, say, shows, walkToCorner } from "./support/tag-page.js";
import { PORTAL, clickOn, walkTo } from "./support/world-page.js";

const OFFLINE = /^No connection to the server\. Reconnecting…$/;
const SHORT_HOLD = ["--seat-hold", "1s"];

const boxHas = (page, text) =>
  until(`the chat box has "${text}"`, async () => (await page.inputValue("#say")) === text);

tagScenario(
  "after a restart, a room's players meet again behind their password, even without site data",
  async ({ relay, open, bot }) => {
    const [ada, bob] = [await open("Ada"), await open("Bob", { prepare: blockSiteData })];
    await ada.fill("#new-password", "sesame");
    await ada.check("#private");
    await ada.click("#create button");
    await hasBadge(ada, "Ada", "host");
    const oldCode = await ada.innerText("#code");
    await bob.fill("#join-code", oldCode);
    await bob.fill("#password", "sesame");
    await bob.click("#join button");
    await row(ada, "Bob").waitFor();

    await relay.stop("SIGINT");
    for (const page of [ada, bob]) await shows(page, "#connection", OFFLINE);
    await say(bob, "Still there?");
    assert.equal(await bob.isVisible("#toast"), false);
    await relay.start();
    for (const page of [ada, bob]) {
      await page.locator("#code", { hasNotText: oldCode }).waitFor();
      await shows(page, "#toast", "a new code");
      for (const name of ["Ada", "Bob"]) await row(page, name).waitFor();
    }
    await bob.press("#say", "Enter");
    await shows(ada, "#log", "Bob Still there?");

    const cy = await bot("Cy");
    assert.deepEqual((await cy.list()).rooms, []);
    await assert.rejects(cy.join(await ada.innerText("#code")), { code: "wrong_password" });
  },
);

tagScenario(
  "after a cut that outlasts the seat, the player is back in the room with the unsent line",
  async ({ open, bot, link }) => {
    const room = await (await bot("Cy")).create({ tickRate: 25 });
    const proxy = await link();
    const ada = await open("Ada", { url: `${proxy.httpUrl}/#${room.code}` });
    await row(ada, "Ada").waitFor();
    await say(ada, "heard");
    await shows(ada, "#log", "heard");

    proxy.blackhole();
    await say(ada, "unheard");
    proxy.down();
    await boxHas(ada, "unheard");
    await shows(ada, "#connection", OFFLINE);
    await until("the seat is gone", () => room.players.size === 1);
    proxy.up();
    await ada.locator("#players li[value='4']").waitFor();
    await ada.press("#say", "Enter");
    await shows(ada, "#log", "unheard");
    await walkToCorner(ada, "Ada");
    assert.equal(await ada.isVisible("#connection"), false);
    assert.equal(await ada.innerText("#log"), "Ada heard\nAda unheard");
    assert.equal(await ada.innerText("#code"), room.code);
  },
  SHORT_HOLD,
);

tagScenario(
  'a removed player stays out until "Connect again", which outlasts a server that is down',
  async ({ relay, open }) => {
    const ada = await open("Ada");
    const operator = await connectOperator(relay.url, { ticket: await sign(OPERATOR) });
    const { players } = await operator.watch();
    const { number } = [...players.values()].find(({ game }) => game === "tag");
    await operator.kick(number, { reason: "Time for bed." }).finally(() => operator.close());
    await shows(ada, "#connection", "Time for bed.");

    await relay.stop();
    await ada.click("#retry");
    await shows(ada, "#connection", OFFLINE);
    await relay.start();
    await ada.click("#quick");
    await hasBadge(ada, "Ada", "host");
  },
  OPEN,
);

worldScenario(
  "the world warns of its stop, and has its visitor back after it, even without site data",
  async ({ relay, open }) => {
    const ada = await open("Ada", { prepare: blockSiteData });
    await walkTo(ada, [900, 700]);
    relay.stop("SIGTERM");
    await shows(ada, "#status", /stops within \d{3} s/);
    await clickOn(ada, PORTAL);
    await shows(ada, "#log", "the server is about to stop");

    await relay.stop("SIGINT");
    await shows(ada, "#status", OFFLINE);
    await say(ada, "Anyone?");
    await relay.start();
    await shows(ada, "#position", /^[67]\d\d,/);
    await ada.press("#say", "Enter");
    await shows(ada, "#log", "Ada Anyone?");
    assert.equal(await ada.textContent("#status"), "");
  },
  ["--drain-time", "10m"],
);

worldScenario(
  "after a cut that outlasts the seat, the visitor walks on with the unsent line",
  async ({ open, link }) => {
    const proxy = await link();
    const ada = await open("Ada", { url: proxy.httpUrl });
    await say(ada, "heard");
    await shows(ada, "#log", "Ada heard");

    proxy.blackhole();
    await say(ada, "unheard");
    proxy.down();
    await boxHas(ada, "unheard");
    await shows(ada, "#status", OFFLINE);
    proxy.up();
    await walkTo(ada, [780, 700]);
    await ada.press("#say", "Enter");
    await shows(ada, "#log", "Ada unheard");
  },
  SHORT_HOLD,
);
