import assert from "node:assert/strict";
import { connectOperator } from "../../clients/js/src/operator.js";
import { OPEN, OPERATOR, sign } from "../../clients/js/test/support/tickets.js";
import { CHAT, MATCH, POSITION } from "../../platform-linux/demo/messages.js";
import { PLAIN_HOST, setHidden, until } from "./support/browser.js";
import { tagScenario as scenario } from "./support/scenario.js";
import * as tag from "./support/tag-page.js";

const { find, hasBadge, hold, inCorner, reaches, row, say, scoreOf, shows, start, walkToCorner } =
  tag;

scenario("two players see each other move, and one tags the other", async ({ pair }) => {
  const [ada, bob] = await pair();
  await ada.click("#start");
  await shows(ada, "#toast", "Waiting for you and Bob to press Ready.");
  await walkToCorner(bob, "Bob", ada);

  await start(ada, bob);
  await shows(ada, "#status", "You are it!");
  await shows(bob, "#status", "Ada is it.");
  await until("Bob scores", () => scoreOf(ada, "Bob"));
  assert.equal(await scoreOf(bob, "Ada"), 0);

  await hold(ada, ["KeyA", "KeyW"], () => shows(bob, "#status", "You are it!"));
  await shows(ada, "#status", "Bob is it.");
  await hold(ada, ["KeyD"], () => reaches(bob, "Ada", ({ x }) => x > 500));
  await until("Ada scores", () => scoreOf(bob, "Ada"));
});

scenario(
  'an "it" who closes the tab is replaced, and the match ends, while the seat is still held',
  async ({ pair }) => {
    const [ada, bob] = await pair();
    await start(ada, bob);
    await shows(bob, "#status", "Ada is it.");
    await ada.close();
    await shows(bob, "#status", "You are it!");
    await hasBadge(bob, "Ada", "away");
    await shows(bob, "#status", "Match cut short.");
    await hasBadge(bob, "Ada", "away");
  },
  ["--seat-hold", "5m"],
);

scenario("a closed tab holds up no start, and a match needs an opponent", async ({ pair, bot }) => {
  const [ada, bob] = await pair();
  const room = await (await bot("Cy")).join(await ada.innerText("#code"));
  await bob.close();
  await ada.click("#ready");
  await shows(ada, "#status", "1 of 2 ready");
  await ada.click("#start");
  await shows(ada, "#toast", "Waiting for Cy to press Ready.");
  await room.updatePlayer({ ready: true });
  await shows(ada, "#status", "2 of 2 ready");
  await ada.click("#start");
  await shows(ada, "#round", "1 of 3");

  await row(ada, "Bob").getByRole("button", { name: "Kick" }).click();
  await room.leave();
  await shows(ada, "#status", "Match cut short.");
});

scenario("markup in names and chat stays text", async ({ pair }) => {
  const [ada, bob] = await pair();
  const [name, line] = ["<u>Bob</u> 🦊", '<img src="x" onerror="alert(1)"> &amp;'];
  await tag.rename(bob, name);
  await row(ada, name).waitFor();
  await say(bob, line);
  for (const page of [ada, bob]) {
    await shows(page, "#log li", `${name} ${line}`);
    assert.equal(await page.locator("u, img").count(), 0);
  }
});

scenario("a reload keeps the seat and the position", async ({ pair }) => {
  const [ada, bob] = await pair();
  await walkToCorner(bob, "Bob", ada);
  await bob.click("#ready");
  await hasBadge(ada, "Bob", "ready");

  await bob.reload();
  await hasBadge(bob, "Bob", "you · ready");
  assert.ok(inCorner(await find(bob, "Bob")));
  assert.equal(await bob.inputValue("#name"), "Bob");
  await hold(bob, ["ArrowRight"], () => reaches(ada, "Bob", ({ x }) => x > 100));
  assert.equal(await ada.locator("#players li").count(), 2);
});

scenario("one person can play in two tabs, of which one is hidden", async ({ pair }) => {
  const [ada, bob] = await pair();
  await ada.click("#ready");
  await setHidden(ada, true);
  await hasBadge(bob, "Bob", "host");
  await bob.click("#ready");
  await shows(bob, "#status", "2 of 2");
  await bob.click("#start");
  await shows(bob, "#status", "Ada is it.");
  await walkToCorner(bob, "Bob");

  await setHidden(bob, true);
  await setHidden(ada, false);
  await hasBadge(ada, "Ada", "host");
  await hold(ada, ["KeyA", "KeyW"], () => shows(ada, "#status", "Bob is it."));
});

scenario("the match goes on with its scores when the host leaves", async ({ pair, bot }) => {
  const [ada, bob] = await pair();
  await start(ada, bob);
  await until("Bob scores", async () => (await scoreOf(bob, "Bob")) >= 3);
  await (await bot("Cy")).join(await bob.innerText("#code"));

  await ada.click("#leave");
  await ada.locator("#lobby").waitFor();
  await shows(bob, "#log", "Ada left");
  await hasBadge(bob, "Bob", "host");
  await shows(bob, "#status", "You are it!");
  assert.ok((await scoreOf(bob, "Bob")) >= 3);
  const before = await scoreOf(bob, "Cy");
  await until("Cy scores", async () => (await scoreOf(bob, "Cy")) > before);
});

scenario("rounds follow each other, and the result outlasts the winner", async ({ open, bot }) => {
  const cy = await bot("Cy");
  const room = await cy.create({ tickRate: 25 });
  const ada = await open("Ada");
  await ada.fill("#join-code", room.code.toLowerCase());
  await ada.click("#join button");
  await ada.click("#ready");
  await room.updatePlayer({ ready: true });
  await shows(ada, "#status", "2 of 2");
  await room.start();
  const id = [...room.players.keys()][1];

  // As host, the bot winds the match forward to the end of a round, and leaves the rest to the page.
  async function endRound(round) {
    const times = { startedAt: room.startedAt, huntAt: 0, scoreAt: 0, endsAt: 0 };
    const scores = { [room.me]: 5 * round, [id]: 9 };
    room.setRoomState(MATCH, JSON.stringify({ ...times, round, it: room.me, scores }));
    await room.handOver(id);
  }
  await endRound(1);
  await shows(ada, "#round", "2 of 3");
  await shows(ada, "#status", "You are it!");

  await setHidden(ada, true);
  await until("the bot is host", () => room.isHost);
  await setHidden(ada, false);
  await endRound(3);
  await shows(ada, "#status", "Cy won!");
  await ada.locator("#ready").waitFor();

  await (await bot("Di")).join(room.code);
  await room.leave();
  await row(ada, "Cy").waitFor({ state: "detached" });
  assert.equal(await ada.innerText("#status"), "Cy won! Again?");
});

scenario("malformed messages from another player break nothing", async ({ open, bot }) => {
  const room = await (await bot("Cy")).quickMatch({ maxPlayers: 8, tickRate: 25 });
  const ada = await open("Ada");
  await ada.click("#quick");
  await ada.click("#ready");
  await room.updatePlayer({ ready: true });
  await shows(ada, "#status", "2 of 2");
  await room.start();

  const { startedAt } = room;
  const match = { startedAt, round: 1, it: room.me, huntAt: 0, scoreAt: 0, endsAt: 0, scores: {} };
  const values = [
    ...[null, 7, "x", [], { x: "1", y: {}, time: null }, { x: 1e308, y: -1e308, time: 1e308 }],
    ...[null, { [room.me]: { toString: 1 } }].map((scores) => ({ ...match, scores })),
    { ...match, it: 99, huntAt: 1e308, endsAt: -1e308 },
    { ...match, round: { toString: 1 } },
  ];
  const bodies = [
    "",
    "{",
    new Uint8Array(60_000).fill(255),
    ...values.map((v) => JSON.stringify(v)),
  ];
  for (const [i, body] of bodies.entries()) {
    room.setState(POSITION, body);
    room.setRoomState(MATCH, body);
    room.send(body, { channel: CHAT });
    // The new name in the list shows that the page has been drawn with this body.
    await room.updatePlayer({ name: `Cy ${i}` });
    await row(ada, `Cy ${i}`).waitFor();
  }
  room.deleteState(POSITION);
  assert.ok((await ada.innerText("#log")).length < 3000);

  await room.handOver([...room.players.keys()][1]);
  await shows(ada, "#round", "1 of 3");
  await walkToCorner(ada, "Ada");
});

scenario("the list offers public rooms, and each refusal shows its sentence", async (world) => {
  const ada = await world.open("Ada");
  const bob = await world.open("Bob");
  await ada.fill("#new-password", "sesame");
  await ada.click("#create button");
  await row(ada, "Ada").waitFor();
  const code = await ada.innerText("#code");
  const cy = await world.bot("Cy");
  const sentence = (code) => cy.join(code).then(assert.fail, (error) => error.message);

  await bob.fill("#join-code", "nope");
  await bob.click("#join button");
  await shows(bob, "#toast", await sentence("nope"));

  await bob.locator("#rooms li", { hasText: code }).getByRole("button").click();
  await shows(bob, "#toast", "This room needs a password.");
  await bob.fill("#password", "wrong");
  await bob.locator("#rooms li", { hasText: code }).getByRole("button").click();
  await shows(bob, "#toast", await sentence(code));
  await bob.fill("#password", "sesame");
  await bob.press("#password", "Enter");
  await hasBadge(bob, "Ada", "host");
  assert.equal(await bob.getByRole("button", { name: "Kick" }).count(), 0);

  await row(ada, "Bob").getByRole("button", { name: "Kick" }).click();
  await shows(bob, "#note", "The host removed you");
});

scenario("a kicked player is kept out, and is told so after a reload", async ({ pair }) => {
  const [ada, bob] = await pair();
  const link = await ada.inputValue("#link");
  await bob.goto("about:blank");
  await row(ada, "Bob").getByRole("button", { name: "Kick" }).click();
  await row(ada, "Bob").waitFor({ state: "detached" });
  await bob.goto(link);
  await until("Bob is told", async () => /host/.test(await bob.textContent("#toast")));
  await bob.click("#quick");
  await hasBadge(bob, "Bob", "host");
  assert.notEqual(await bob.inputValue("#link"), link);
});

scenario("the lobby takes a pasted link, a double click and many rooms", async (world) => {
  const codes = [];
  for (let i = 0; i < 51; i++) codes.push((await (await world.bot("Cy")).create()).code);
  const ada = await world.open("Ada");
  await shows(ada, "#rooms", codes[20]);
  await ada.click("#more");
  await shows(ada, "#rooms", codes[50]);

  await ada.fill("#join-code", ` ${world.relay.httpUrl}/#${codes[50]} `);
  await ada.click("#join button");
  await shows(ada, "#code", codes[50]);
  await ada.click("#leave");

  // In one task, so that the second click comes before the answer to the first.
  await ada.locator("#quick").evaluate((button) => (button.click(), button.click()));
  await say(ada, "Hello");
  await shows(ada, "#log", "Hello");
  assert.equal(await ada.textContent("#toast"), "");
});

scenario("a private room is not listed", async ({ open, bot }) => {
  const ada = await open("Ada");
  await ada.check("#private");
  await ada.click("#create button");
  await row(ada, "Ada").waitFor();
  assert.deepEqual((await (await bot("Cy")).list()).rooms, []);
});

scenario("the share link is copied on plain http", async ({ open, relay }) => {
  const url = `http://${PLAIN_HOST}:${relay.port}/`;
  const ada = await open("Ada", { url });
  assert.equal(await ada.evaluate(() => navigator.clipboard), undefined);
  await ada.click("#quick");
  await ada.click("#copy");
  await shows(ada, "#toast", "Link copied");
  await ada.press("#say", "ControlOrMeta+V");
  assert.equal(await ada.inputValue("#say"), `${url}#${await ada.innerText("#code")}`);
});

scenario("a dropped player is told, shown as away, and comes back", async ({ open }) => {
  let [online, link] = [true, null];
  const prepare = (page) =>
    page.routeWebSocket(/./, (socket) => {
      if (online) link = [socket, socket.connectToServer()];
      else socket.close();
    });
  const ada = await open("Ada");
  await ada.click("#quick");
  await row(ada, "Ada").waitFor();
  const bob = await open("Bob", { url: await ada.inputValue("#link"), prepare });
  await row(ada, "Bob").waitFor();

  online = false;
  for (const end of link) await end.close();
  await shows(bob, "#connection", "Reconnecting");
  await hasBadge(ada, "Bob", "away");
  await say(ada, "Still there?");

  online = true;
  await bob.locator("#connection").waitFor({ state: "hidden" });
  await shows(bob, "#log", "Still there?");
  await row(ada, "Bob").filter({ hasNotText: "away" }).waitFor();
});

scenario(
  "an announcement is shown as text, and so is the relay's stopping",
  async ({ relay, open }) => {
    const ada = await open("Ada");
    await ada.click("#create button");
    await hasBadge(ada, "Ada", "host");
    const operator = await connectOperator(relay.url, { ticket: await sign(OPERATOR) });
    await operator.announce("<b>Hello</b> &amp;").finally(() => operator.close());
    await shows(ada, "#toast", "<b>Hello</b> &amp;");
    relay.stop("SIGTERM");
    await shows(ada, "#toast", /stops within \d{3} s/);
    await relay.stop("SIGINT");
    await shows(ada, "#connection", "Reconnecting");
  },
  [...OPEN, "--drain-time", "10m"],
);

scenario("the page shows its path and round trip", async ({ relay, open }) => {
  const paths = { WebTransport: "127.0.0.1", WebSocket: PLAIN_HOST };
  for (const [path, host] of Object.entries(paths)) {
    const page = await open("Ada", { url: `http://${host}:${relay.port}` });
    await page.click("#create button");
    await shows(page, "#path", path);
    assert.match(await page.innerText("#path"), /^\w+ · \d+ ms round trip$/);
  }
});

scenario("the address can ask for a bad link, and may hold other things", async (world) => {
  const ada = await world.open("Ada", { url: `${world.relay.httpUrl}/?delayMs=100&from=mail` });
  await ada.click("#create button");
  await shows(ada, "#path", "round trip");
  assert.ok(Number(/\d+/.exec(await ada.innerText("#path"))) >= 190);
  await ada.click("#leave");
  assert.match(await ada.evaluate(() => location.href), /\?delayMs=100&from=mail$/);
});
