// Tests of the demo and the example world, each with its own server and pages.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { connect } from "../../../clients/js/src/index.js";
import { startProxy } from "../../../clients/js/test/support/proxy.js";
import { FAILED_TRY, launchBrowser } from "./browser.js";
import { startOnFixedPort } from "./restart.js";
import { hasBadge, rename, row } from "./tag-page.js";
import { VIEWPORT, WORLD, drawSlowly } from "./world-page.js";

const TOUCH = { hasTouch: true, isMobile: true };
export const UPRIGHT = { viewport: { width: 360, height: 640 }, ...TOUCH };
export const SIDEWAYS = { viewport: { width: 640, height: 360 }, ...TOUCH };

const TAG_SITE = {
  hello: { game: "tag", version: "2" },
  desktop: { viewport: { width: 900, height: 600 } },
  loaded: "main:visible",
};
const WORLD_SITE = {
  binary: WORLD,
  hello: { game: "world" },
  desktop: { viewport: VIEWPORT },
  loaded: "#position:not(:empty)",
  prepare: drawSlowly,
};

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser?.close());

/** Makes a `test` that fails on any error in any of its pages. `flags` are the server's. */
const scenarioOf = (site) => (title, body, flags) =>
  test(title, { timeout: 120_000 }, async (t) => {
    const [contexts, bots, errors] = [[], [], []];
    t.after(async () => {
      for (const bot of bots) bot.close();
      for (const context of contexts) await context.close();
    });
    const relay = await startOnFixedPort(t, flags, site.binary);

    async function open(name, { url = relay.httpUrl, device = site.desktop, prepare } = {}) {
      const context = await browser.newContext(device);
      contexts.push(context);
      context.setDefaultTimeout(20_000);
      const page = await context.newPage();
      page.on("pageerror", (error) => errors.push(error.stack));
      page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
      await site.prepare?.(page);
      await prepare?.(page);
      await page.goto(url);
      await page.locator(site.loaded).waitFor();
      await rename(page, name);
      return page;
    }

    /** Seats Ada as the demo's host, and Bob beside her. */
    async function pair() {
      const ada = await open("Ada");
      await ada.click("#create button");
      await hasBadge(ada, "Ada", "host");
      const bob = await open("Bob", { url: await ada.inputValue("#link") });
      for (const page of [ada, bob]) await row(page, "Bob").waitFor();
      return [ada, bob];
    }

    async function bot(name) {
      const client = await connect(relay.url, { ...site.hello, name });
      bots.push(client);
      return client;
    }

    /** A way to the server that the test can cut. */
    async function link() {
      const proxy = await startProxy(relay.port);
      t.after(proxy.stop);
      return Object.assign(proxy, { httpUrl: `http://127.0.0.1:${proxy.port}` });
    }

    await body({ relay, open, pair, bot, link });
    assert.deepEqual(
      errors.filter((error) => !FAILED_TRY.test(error)),
      [],
    );
  });

export const tagScenario = scenarioOf(TAG_SITE);
export const worldScenario = scenarioOf(WORLD_SITE);
