// The Windows relay's flags. scripts/test-windows names the program in ROOMLET.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { KEYED } from "../../clients/js/test/support/tickets.js";
import { next, refusal, world } from "../../clients/js/test/support/world.js";
import { folder } from "../https/support/site.js";
import { launchBrowser, until } from "../web/support/browser.js";
import { BINARY } from "../web/support/relay.js";
import * as tag from "../web/support/tag-page.js";

const run = (...args) => spawnSync(BINARY, args, { encoding: "utf8", timeout: 30_000 });

test("two browsers play the demo", async (t) => {
  const [{ relay }, browser] = await Promise.all([world(t), launchBrowser()]);
  t.after(() => browser.close());
  const open = async (name, url) => {
    const page = await browser.newPage();
    await page.goto(url);
    await page.locator("main:visible").waitFor();
    await tag.rename(page, name);
    return page;
  };
  const ada = await open("Ada", relay.httpUrl);
  await ada.click("#create button");
  await tag.hasBadge(ada, "Ada", "host");
  await tag.walkToCorner(await open("Bob", await ada.inputValue("#link")), "Bob", ada);
});

test("--pages serves its folder and nothing else, on the players' port", async (t) => {
  const path = folder(t, {
    "game/index.html": "page",
    "game/levels/höhle 1.json": "level",
    "game/large.pck": "x".repeat(3 << 20),
    "game/.env": "secret",
    "outside.txt": "secret",
  });
  const { relay, seat } = await world(t, ["--pages", path("game")]);
  // The path is sent as it is written, which fetch would not do.
  const get = async (path) => {
    const [response] = await once(
      http.get({ host: "127.0.0.1", port: relay.port, path }),
      "response",
    );
    return String(Buffer.concat(await response.toArray()));
  };
  assert.equal(await get("/"), "page");
  assert.equal(await get(encodeURI("/levels/höhle 1.json")), "level");
  assert.equal((await get("/large.pck")).length, 3 << 20);
  assert.match(await get("/roomlet/index.js"), /export/);
  const absolute = `/Z:${path("outside.txt")}`;
  for (const way of ["/.env", "/..%5Coutside.txt", "/levels%5C..%5C.env", absolute, "/NUL"]) {
    assert.equal(await get(way), "404 Not Found", way);
  }
  await seat([{}, {}]);
});

test("its own ticket lets a player in, whom --admin counts and an operator removes", async (t) => {
  const { relay, player, operator } = await world(t, [...KEYED, "--admin", "127.0.0.1:0"]);
  await assert.rejects(player(), refusal("ticket_required"));
  const { stdout } = run("ticket", ...KEYED, "--game", "test", "--account", "Zoë");
  const zoe = await player({ ticket: stdout });
  assert.equal(zoe.account, "Zoë");

  const [admin] = await until("it serves", () => /(?<=metrics on )\S+/.exec(relay.log()));
  assert.match(await (await fetch(`${admin}metrics`)).text(), /^roomlet_players 1$/m);
  assert.match(await (await fetch(admin)).text(), /<title>/);

  const closed = next(zoe, "closed");
  await (await operator()).ban({ account: "Zoë" });
  assert.equal((await closed)[0].code, "banned");
});

test("a player resumes after a cut, and hears of Ctrl-C", async (t) => {
  const { relay, seat, proxy } = await world(t);
  const via = await proxy();
  const [ada, bob] = await seat([{}, { via }]);
  via.cut();
  const heard = next(bob, "eventReceived");
  ada.send("meanwhile");
  await heard;
  const closed = next(ada.client, "closed");
  await relay.stop("SIGINT");
  assert.equal((await closed)[0].code, "stopping");
});

test("a port that is taken, and a flag that Windows lacks, are explained", async (t) => {
  const { relay } = await world(t);
  assert.match(run("--listen", `127.0.0.1:${relay.port}`).stderr, /the port is in use/);
  for (const flags of [["--tls", "localhost"], ["--keep-rooms"], ["--io-threads=2"]]) {
    const { status, stderr } = run("--listen", "127.0.0.1:0", ...flags);
    assert.match(stderr, /^error: --[a-z-]+ works only on Linux/);
    assert.equal(status, 2);
  }
});
