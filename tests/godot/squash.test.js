import assert from "node:assert/strict";
import { test } from "node:test";
import { startProxy } from "../../clients/js/test/support/proxy.js";
import { OPEN } from "../../clients/js/test/support/tickets.js";
import { world } from "../../clients/js/test/support/world.js";
import { startHub } from "../web/support/hub.js";
import { startRelay } from "../web/support/relay.js";
import { NOTICE, all, click, hover, joinByCode, say } from "./support/squash.js";
import { someCreeps, startMatch, startSquash, stomp } from "./support/squash.js";

const HAS_FOCUS = "get_viewport().gui_get_focus_owner() != null";

for (const [scheme, how] of [
  ["tcp", "to the end, over tcp"],
  ["ws", "to the end, over ws"],
  ["http", "into a match, through a hub, with only its address changed"],
]) {
  test(`Squash is played from the menu ${how}`, async (t) => {
    const relay = await (scheme === "http" ? startHub() : startRelay());
    const otherRelay = await startRelay();
    const proxy = await startProxy(relay.port);
    t.after(() => Promise.all([proxy.stop(), relay.stop(), otherRelay.stop()]));
    proxy.down();
    const direct = `${scheme}://127.0.0.1:${relay.port}`;
    const [ada, bo, cy] = await Promise.all([
      startSquash(t, { name: "Ada", relay: direct }),
      startSquash(t, { name: "Bo", relay: direct }),
      startSquash(t, { name: "[b]Cy", relay: proxy.url.replace("ws", scheme) }),
    ]);
    let code, scores;

    // Each step builds on the one before, so the first failure ends the test.
    const step = async (name, body) => {
      let passed = false;
      await t.test(name, async () => {
        await body();
        passed = true;
      });
      assert.ok(passed, `stopped at: ${name}`);
    };

    await step("a failed connection and a wrong code are explained", async () => {
      await cy.until('error().begins_with("Could not connect to")');
      proxy.up();
      await joinByCode(cy, "BBBBBB");
      await cy.until('"no such room" in error()');
      assert.deepEqual(await cy.get("screens()"), ["Menu"]);
    });

    await step("one player creates a room, and another finds it in the list", async () => {
      await click(ada, "Menu/%Create");
      await ada.until("screens()", ["Lobby"]);
      code = await ada.get('ui("Lobby/%Code").text');
      await bo.until('ui("Menu/%Rooms").item_count', 1);
      assert.match(await bo.get('ui("Menu/%Rooms").get_item_text(0)'), /^Ada's garden .* 1\/8 /);
      await bo.run('ui("Menu/%Rooms").item_activated.emit(0)');
      await bo.until("screens()", ["Lobby"]);
      await all([ada, bo], "teams()", [["Ada"], ["Bo"]]);
    });

    await step("the lobby's chat takes one line after another", async () => {
      for (const text of ["two", "tomatoes"]) {
        await say(bo, text);
        await ada.until("chat()[-1]", `Bo: ${text}`);
        await bo.until('ui("Lobby/%Ready").has_focus()');
      }
    });

    await step("players change teams, get ready, and the host starts", async () => {
      await click(bo, "Lobby/%Join0");
      await all([ada, bo], "teams()", [["Ada", "Bo"], []]);
      await click(bo, "Lobby/%Join1");
      await all([ada, bo], "teams()", [["Ada"], ["Bo"]]);
      assert.equal(await ada.get('ui("Lobby/%Start").disabled'), true);
      await startMatch(ada, [ada, bo]);
      await all([ada, bo], "names()", ["Ada", "Bo"]);
    });

    await step("a key and a gamepad move a player for the others", async () => {
      await bo.run('body("Bo").position = Vector3(8, 0, -1)\nkey(KEY_A, true)');
      await ada.until('body("Bo").position.x < 3');
      await bo.run("key(KEY_A, false)");
      await bo.run("hop()");
      await ada.until('body("Bo").position.y > 1.2');
      await bo.run("stop_hopping()");
    });

    await step("a stomp on a creep scores for everyone, and removes it", async () => {
      const { name, points } = await stomp(bo, ada, (await someCreeps(bo))[0]);
      scores = { teams: [0, points], Ada: 0, Bo: points };
      await all([ada, bo], "scores()", scores);
      await all([ada, bo], "creep in creeps()", false, { creep: name });
    });

    await step("a stomp on a rival scores three, and flattens them for everyone", async () => {
      await stomp(ada, ada, "Bo");
      scores.Ada = scores.teams[0] = 3;
      await all([ada, bo], "scores()", scores);
      await all([ada, bo], 'body("Bo").flat_until_ms > 0');
    });

    await step("a late joiner drops into the match, and sees the scores", async () => {
      await joinByCode(cy, code.toLowerCase());
      await cy.until("screens()", ["Hud"]);
      scores["[b]Cy"] = 0;
      await all([ada, bo, cy], "scores()", scores);
      await all([ada, bo, cy], "names()", ["Ada", "Bo", "[b]Cy"]);
    });

    // From here on, a hub has no part in it.
    if (scheme === "http") return;

    await step("a claim on a teammate, or from afar, scores nothing", async () => {
      const [creep] = await someCreeps(cy);
      for (const [victim, height] of [
        ["Ada", 2],
        [creep, 12],
      ]) {
        await hover(cy, ada, victim, height);
        // The host has judged the claim by the time that it hears the line.
        await cy.run("claim(victim)\nawait frames(2)\nsay(victim)", { victim });
        await ada.until("chat()[-1]", `[b]Cy: ${victim}`);
      }
      await cy.run("land()");
      assert.deepEqual(await ada.run("await frames(2)\nreturn scores()"), scores);
    });

    await step("chat arrives as text, and gives the keys back", async () => {
      await say(cy, "[color=red]héllo[/color]");
      await all([ada, bo, cy], "chat()[-1]", "[b]Cy: [color=red]héllo[/color]");
      await cy.until(HAS_FOCUS, false);
      await cy.run("tap(KEY_T)");
      assert.equal(await cy.get(HAS_FOCUS), true);
      await cy.run("tap(KEY_ESCAPE)");
      await cy.until(HAS_FOCUS, false);
    });

    await step("a cut link shows the notice until it is back, and loses no chat", async () => {
      assert.equal(await cy.get(NOTICE), false);
      proxy.down();
      await cy.until(NOTICE);
      await say(ada, "still there?");
      await bo.until("chat()[-1]", "Ada: still there?");
      proxy.up();
      await cy.until(NOTICE, false);
      await cy.until("chat()[-1]", "Ada: still there?");
    });

    await step("killing the host leaves the scores, and the same creeps moving", async () => {
      const creeps = await someCreeps(cy);
      await ada.kill();
      await bo.until("multiplayer.is_server()");
      await cy.until("chat()[-1]", "Bo is now the host");
      await Promise.all(
        [bo, cy].map((p) => p.run("await watch_walk(walkers)", { walkers: creeps })),
      );
      await all([bo, cy], "scores()", scores);
    });

    await step("stomps count under the new host", async () => {
      const { points } = await stomp(cy, bo, (await someCreeps(cy))[0]);
      scores["[b]Cy"] = points;
      scores.teams[0] += points;
      await all([bo, cy], "scores()", scores);
    });

    await step("the match ends in the lobby when its time is up", async () => {
      await bo.run("await room.update({properties = {seconds = 1}})");
      await all([bo, cy], "screens()", ["Lobby"]);
      const result = `Pumpkins win ${scores.teams[0]} to ${scores.teams[1]}!`;
      await all([bo, cy], 'ui("Lobby/%Title").text', result);
      await all([bo, cy], "world.get_child_count()", 0);
    });

    await step("a kicked player sees why", async () => {
      await bo.run('await kick("[b]Cy", 2)');
      await cy.until(
        "error()",
        "The host removed you from the room. Please keep the chat friendly.",
      );
      assert.deepEqual(await cy.get("screens()"), ["Menu"]);
    });

    await step("the next match starts from nothing, and outlasts a host who leaves", async () => {
      // The relay may already have given up the dead host's seat.
      await bo.run("await room.kick(2)\nawait room.update({properties = {seconds = 90}})");
      await joinByCode(cy, code);
      await cy.until("screens()", ["Lobby"]);
      await all([bo, cy], "teams()", [["[b]Cy"], ["Bo"]]);
      await startMatch(bo, [bo, cy]);
      await all([bo, cy], "scores()", { teams: [0, 0], Bo: 0, "[b]Cy": 0 });
      const creeps = await someCreeps(cy);
      await click(bo, "Hud/%Leave");
      await bo.until("[screens(), error()]", [["Menu"], ""]);
      await cy.until("names()", ["[b]Cy"]);
      await cy.run("await watch_walk(walkers)", { walkers: creeps });
    });

    await step("a room that went with its relay is explained", async () => {
      proxy.target = otherRelay.port;
      proxy.cut();
      await cy.until('error().begins_with("The room has ended")');
      assert.deepEqual(await cy.get(`[screens(), ${NOTICE}]`), [["Menu"], false]);
    });
  });
}

test("two players started with the same --room meet in its lobby", async (t) => {
  const relay = await startRelay();
  t.after(() => relay.stop());
  const options = { relay: `127.0.0.1:${relay.port}`, room: "shed" };
  const players = await Promise.all(
    ["Ada", "Bo"].map((name) => startSquash(t, { name, ...options })),
  );
  await all(players, "screens()", ["Lobby"]);
  await all(players, "teams()[0].size() + teams()[1].size()", 2);
});

test("Squash shows an announcement as text, and that the relay is stopping", async (t) => {
  const { relay, operator } = await world(t, [...OPEN, "--drain-time", "10m"]);
  const ada = await startSquash(t, { relay: `127.0.0.1:${relay.port}`, room: "shed" });
  const news = 'scene.get_node("%News").text if scene.get_node("%News").visible else ""';
  await ada.until("screens()", ["Lobby"]);
  await (await operator()).announce("[b]Hello");
  await ada.until(news, "[b]Hello");
  relay.stop("SIGTERM");
  await ada.until(`(${news}).match("The relay stops within ??? s.")`);
  await relay.stop("SIGINT");
  await ada.until('error().contains("stopping")');
});
