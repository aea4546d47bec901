// Walks around the example world as a person does, and reads the page's text and pixels.

import { until } from "./support/browser.js";
import { worldScenario as scenario } from "./support/scenario.js";
import { hold, say, shows } from "./support/tag-page.js";
import { PORTAL, SHEEP, SLIME } from "./support/world-page.js";
import { clickOn, find, positionOf, walkTo } from "./support/world-page.js";

const SECOND_CLOAK = "b06cf0";

scenario("a second player walks out of view, into it, and out again", async ({ open }) => {
  const [ada, bob] = [await open("Ada"), await open("Bob")];
  const isDrawn = async () => Boolean(await find(ada, SECOND_CLOAK));
  await walkTo(bob, [700, 780]); // No tree hides him along this line.
  await shows(ada, "#near", "Bob");
  for (const [key, isSeen] of [
    ["ArrowLeft", false],
    ["KeyD", true],
    ["KeyA", false],
  ]) {
    await hold(bob, [key], () => shows(ada, "#near", isSeen ? "Bob" : "nobody"));
    await until(`Bob's being drawn is ${isSeen}`, async () => (await isDrawn()) === isSeen);
    await shows(bob, "#near", isSeen ? "Ada" : "nobody");
  }
  await shows(ada, "#count", "2 on this map");
});

scenario("a speeding player is pulled back to where the others see it", async ({ open }) => {
  // All of Bob's steps take the socket, where they can be held back.
  const prepare = (page) => page.addInitScript(() => delete window.WebTransport);
  const [ada, bob] = [await open("Ada"), await open("Bob", { prepare })];
  await walkTo(ada, [700, 700]);
  await walkTo(bob, [500, 780]);
  // Holding his steps back lets him run far before the server answers, so that the pull is a long one.
  await bob.evaluate(() => {
    const send = WebSocket.prototype.send;
    window.frozen = [];
    WebSocket.prototype.send = function (bytes) {
      window.frozen.push(() => send.call(this, bytes));
    };
    window.thaw = () => {
      WebSocket.prototype.send = send;
      for (const release of window.frozen) release();
    };
  });
  await bob.check("#cheat");
  await walkTo(bob, [900, 780]);
  await bob.evaluate(() => window.thaw());

  await shows(bob, "#pulls", "Pulled back");
  await until("Bob is back", async () => (await positionOf(bob))[0] < 800);
  const seesBobWhereHeIs = async () => {
    const [seen, [from], [x]] = [
      await find(ada, SECOND_CLOAK),
      await positionOf(ada),
      await positionOf(bob),
    ];
    return seen && Math.abs(from + seen[0] - x) < 12;
  };
  await until("both agree where Bob is", seesBobWhereHeIs);
  await bob.uncheck("#cheat");
  await walkTo(bob, [800, 780]);
  await until("Ada sees him walk on", seesBobWhereHeIs);
  await hold(bob, ["ShiftLeft", "ArrowLeft"], async () => {
    const before = await bob.innerText("#pulls");
    await until("he is pulled back again", async () => (await bob.innerText("#pulls")) !== before);
  });
});

scenario("NPCs move while the player stands still", async ({ open }) => {
  const ada = await open("Ada");
  const first = await until("a sheep is drawn", () => find(ada, SHEEP));
  await until(
    "the flock has moved",
    async () => {
      const now = await find(ada, SHEEP);
      return now && Math.hypot(now[0] - first[0], now[1] - first[1]) > 20;
    },
    60_000,
  );
});

scenario("the portal leads to the cave and back, and chat reaches both maps", async ({ open }) => {
  const [ada, bob] = [await open("Ada"), await open("<i>Bob")];
  await walkTo(bob, [900, 700]);
  await clickOn(bob, PORTAL);
  await shows(bob, "#map", "cave");
  await shows(ada, "#count", "1 on this map");
  await until("a slime is drawn", () => find(bob, SLIME));

  await say(bob, "<b>dark</b> in here 🦇");
  for (const page of [ada, bob]) await shows(page, "#log li", "<i>Bob <b>dark</b> in here 🦇");

  await bob.reload();
  await shows(bob, "#map", "cave");
  await shows(bob, "#position", ",");
  await clickOn(bob, PORTAL);
  await shows(bob, "#map", "meadow");
  await shows(ada, "#count", "2 on this map");
});

scenario("the address can ask for a bad link, and a bad value is named", async (world) => {
  const ada = await world.open("Ada", { url: `${world.relay.httpUrl}/?delayMs=20&from=mail` });
  await ada.goto(`${world.relay.httpUrl}/?loss=5`);
  await shows(ada, "#status", '"loss" of badLink');
});
