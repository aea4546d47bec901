// The Windows hub. scripts/test-windows names the program in ROOMLET_HUB.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { connect, Hub } from "../../clients/js/src/index.js";
import { next } from "../../clients/js/test/support/world.js";
import { folder } from "../https/support/site.js";
import { HUB_BINARY, HUB_LISTENING, startCluster } from "../web/support/hub.js";
import { startServer } from "../web/support/server.js";

async function meet(t, url) {
  const players = [];
  t.after(() => players.forEach((player) => player.close()));
  while (players.length < 2) players.push(await connect(url, { game: "test" }));
  const room = await players[0].create();
  const heard = next(room, "eventReceived");
  (await players[1].join(room.code)).send("hello");
  await heard;
}

test("a hub makes its data folder, keeps others out of it, and has its saves after Ctrl-C", async (t) => {
  const path = folder(t, { "game/index.html": "page" });
  const flags = ["--data", path("Zoë's data 100%"), "--relay-listen", "127.0.0.1:0"];
  const start = async (...more) => {
    const server = await startServer(HUB_BINARY, [...flags, ...more], HUB_LISTENING);
    t.after(() => server.stop());
    return { ...server, url: `http://127.0.0.1:${server.port}` };
  };

  const first = await start("--pages", path("game"));
  const relayUrl = `http://${/native players on (\S+)/.exec(first.log())[1]}`;
  assert.equal(await (await fetch(relayUrl)).text(), "page");
  await meet(t, relayUrl);
  const hub = new Hub(first.url, { game: "test" });
  await hub.ensureLogin();
  await hub.save("level", 7);
  const rival = spawnSync(HUB_BINARY, ["--listen", "127.0.0.1:0", ...flags], { timeout: 30_000 });
  assert.match(String(rival.stderr), /another hub is using/);

  await first.stop("SIGINT");
  await start("--listen", `127.0.0.1:${first.port}`);
  assert.equal((await hub.load("level")).value, 7);
});

test("a hub without a relay of its own uses another", async (t) => {
  const hub = await startCluster(1);
  t.after(() => hub.stop());
  await meet(t, hub.url);
});
