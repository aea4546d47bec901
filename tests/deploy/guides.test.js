// The commands of the guides for going online and for running a relay, in their order.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { examples } from "../../clients/js/test/support/manual.js";
import { record, until } from "../../clients/js/test/support/world.js";
import { request } from "./support/https.js";
import { startMachine } from "./support/machine.js";
import { logged } from "./support/pebble.js";
import { nodeClients, texts } from "./support/players.js";

/** A page's examples. `next()` takes one, so `left` shows any that the test has not run. */
function guide(page) {
  const left = examples(`docs/guides/${page}`, "sh|ini|crontab");
  return { left, next: () => left.shift() };
}

/** Stands in for Duck DNS, and resolves to its address. */
async function startDuckDns(t) {
  const server = http.createServer(({ url }, response) =>
    response.end(url === "/update?domains=mygame&token=TOKEN" ? "OK" : "KO"),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test("the guides take a blank server online, and look after it", async (t) => {
  const machine = await startMachine(t);
  const { onServer, onOwnComputer, pebble, host } = machine;
  const [online, running] = [guide("online.md"), guide("running.md")];
  const page = async () => (await request(`https://${host}`, pebble.root)).body;
  const dial = nodeClients(t, pebble.rootFile);
  const player = (name, options) => dial(`wss://${host}`, name, {}, options);
  const troublemaker = () => player("Mallory", { device: "the troublemaker's phone" });
  let room, events, listPlayers;

  /** Sends an event before `disruption` and one after it, and checks that each arrives once. */
  async function playThrough(disruption) {
    events.length = 0;
    room.send("before");
    await disruption();
    room.send("after");
    await until(() => texts(events).includes("after"));
    assert.deepEqual(texts(events), ["before", "after"]);
    await machine.certified();
  }

  await t.test("going online", async () => {
    await onOwnComputer(online.next());
    const [, job] = /^\S+ \* \* \* \* (.*)/.exec(online.next());
    await onServer(job.replace("https://www.duckdns.org", await startDuckDns(t)));
    assert.equal(readFileSync(join(machine.home, "duckdns.log"), "utf8"), "OK");

    await onServer(online.next());
    assert.match(await page(), /My game/);
    writeFileSync(join(machine.home, "my-game/index.html"), "<title>My online game</title>");
    await onServer(online.next());
    assert.match(await page(), /My online game/);

    room = await (await player("Ada")).create();
    events = record(await (await player("Bo")).join(room.code), "eventReceived");
    await playThrough(() => {});
    assert.deepEqual(online.left, []);
  });

  await t.test("watching it", async () => {
    await onServer(running.next());
    const flags = running.next().replace("mygame.duckdns.org", "127.0.0.1");
    writeFileSync(machine.path("etc/roomlet/roomlet.env"), flags);
    await playThrough(() => onServer(running.next()));

    await onOwnComputer(running.next());
    const [graphs] = /http:\S+/.exec(await logged(machine, /serving metrics/));
    assert.match(await (await fetch(`${graphs}metrics`)).text(), /^roomlet_players 2$/m);
    await onServer(running.next());
  });

  await t.test("removing a troublemaker", async () => {
    const closed = (client) => new Promise((resolve) => client.on("closed", resolve));
    const kicked = closed(await troublemaker());
    const ticket = (await onServer(running.next())).trim();
    listPlayers = running.next().replace("=TICKET", `=${ticket}`);
    const rows = (await onOwnComputer(listPlayers)).split("\n").map((row) => row.split(/ +/));
    const row = rows.find((cells) => cells.includes("Mallory"));
    const cell = (column) => row[rows[0].indexOf(column)];

    await onOwnComputer(running.next().replace("kick 7", `kick ${cell("number")}`));
    const { code, message } = await kicked;
    assert.deepEqual([code, message], ["removed", "Mind your language."]);
    const banned = closed(await troublemaker());
    await onOwnComputer(running.next().replace("DEVICE", cell("device")));
    assert.equal((await banned).code, "banned");
  });

  await t.test("upgrading in mid-match", async () => {
    await onOwnComputer(running.next());
    await playThrough(() => onServer(running.next()));
    await assert.rejects(troublemaker(), { code: "banned" });
    assert.equal(pebble.orders(), 1);
  });

  await t.test("backing up", async () => {
    await onServer(running.next());
    assert.equal(statSync(join(machine.home, "roomlet-backup.tar.gz")).mode & 0o777, 0o600);
    rmSync(machine.path("etc/roomlet"), { recursive: true });
    await playThrough(() => onServer(running.next()));
    assert.match(await onOwnComputer(listPlayers), /\bAda$/m);
    assert.deepEqual(running.left, []);
  });
});
