// Games that were written against the first release's JavaScript client, played on a relay.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { KEYED, OPEN, OPERATOR, sign } from "../../clients/js/test/support/tickets.js";
import { memoryStorage, next, record, text, until } from "../../clients/js/test/support/world.js";
import { CLIENTS, RELAY_RELEASE, TODAY } from "./support/clients.js";
import { jsPlayers } from "./support/js-players.js";
import { proxyFor, relayFor } from "./support/servers.js";

const upTo = (count) => [...Array(count).keys()].map(String);

function heardBy(room) {
  const texts = [];
  room.on("eventReceived", (bytes) => texts.push(text(bytes)));
  return texts;
}

for (const clients of CLIENTS) {
  async function setUp(t, flags) {
    const relay = await relayFor(t, flags);
    return { relay, ...(await jsPlayers(t, clients, relay.url)) };
  }

  describe(`the JavaScript client of ${clients.name}, on a relay`, () => {
    test("rooms are made, listed, matched, joined and refused", async (t) => {
      const { player } = await setUp(t);
      const ada = await player({ name: "Ada", properties: { hat: "red" } });
      const [bo, cy] = [await player({ name: "Bo" }), await player()];
      const options = { maxPlayers: 2, password: "pw", properties: { map: "isle" } };
      const { code, me } = await ada.joinOrCreate("Den", options);
      const [listed] = (await bo.list({ properties: { map: "isle" } })).rooms;
      assert.deepEqual(
        [listed.code, listed.name, listed.playerCount, listed.hasPassword],
        [code, "Den", 1, true],
      );
      await assert.rejects(bo.join(code), { name: "RoomletError", code: "wrong_password" });
      const room = await bo.join(code, { password: "pw" });
      const host = room.players.get(room.host);
      assert.deepEqual([host.id, host.name, host.properties], [me, "Ada", { hat: "red" }]);
      await assert.rejects(cy.join(code, { password: "pw" }), { code: "room_full" });

      const left = next(ada.room, "playerLeft");
      const match = await cy.quickMatch({ maxPlayers: 3 });
      assert.equal((await bo.quickMatch({ maxPlayers: 3, teleport: true })).code, match.code);
      assert.equal((await left)[0].name, "Bo");
      await ada.room.leave();
      await assert.rejects(ada.join(code), { code: "room_not_found" });
    });

    test("a host starts and finishes a match, changes the room, and kicks", async (t) => {
      const [ada, bo] = (await (await setUp(t)).seat([{}, {}])).map(({ room }) => room);
      await assert.rejects(bo.start(), { code: "not_host" });
      for (const room of [ada, bo]) await room.updatePlayer({ ready: true });
      await Promise.all([next(bo, "started"), ada.start()]);
      assert.equal(bo.status, "started");
      await Promise.all([next(bo, "finished"), ada.finish()]);
      await ada.update({ locked: true, properties: { round: 2 } });
      await until(() => bo.locked && bo.properties.round === 2);
      const [[error]] = await Promise.all([next(bo, "left"), ada.kick(bo.me, { reason: "Bye." })]);
      assert.deepEqual([error.code, error.message], ["kicked", "Bye."]);
    });

    test("an event reaches its audience, whole", async (t) => {
      const rooms = (await (await setUp(t)).seat([{}, {}, {}])).map(({ room }) => room);
      const [ada, bo, cy] = rooms;
      await cy.updatePlayer({ team: 2 });
      const heard = rooms.map(heardBy);
      bo.send("others");
      bo.send("host", { to: "host" });
      bo.send("one", { to: cy.me });
      bo.send("except", { to: { except: cy.me } });
      bo.send("team", { to: { team: 2 } });
      bo.send("all", { to: "all" });
      await until(() => heard.every((texts) => texts.includes("all")));
      assert.deepEqual(heard, [
        ["others", "host", "except", "all"],
        ["all"],
        ["others", "one", "team", "all"],
      ]);

      const large = Uint8Array.from({ length: 60_000 }, (_, index) => index % 251);
      ada.send(large, { channel: 7 });
      assert.deepEqual(await next(bo, "eventReceived"), [large, ada.me, 7]);
      ada.send("unreliable", { reliable: false });
      await until(() => heard[1].includes("unreliable"));
    });

    test("State is written, deleted, and given to a late joiner", async (t) => {
      const { seat, player } = await setUp(t);
      const [ada, bo] = (await seat([{}, {}])).map(({ room }) => room);
      const ofAda = (room) => room.players.get(ada.me).state;
      for (const key of [1, 2]) {
        ada.setState(key, `own ${key}`);
        ada.setRoomState(key, `room ${key}`);
      }
      await until(() => ofAda(bo).size === 2 && bo.state.size === 2);
      ada.deleteState(1);
      ada.deleteRoomState(1);
      await until(() => !ofAda(bo).has(1) && !bo.state.has(1));
      const late = await (await player()).join(ada.code);
      const values = [...ofAda(late).values(), ...late.state.values()];
      assert.deepEqual(values.map(text), ["own 2", "room 2"]);
    });

    test("a resume loses and repeats nothing, either way", async (t) => {
      const { relay, seat } = await setUp(t);
      const proxy = await proxyFor(t, relay);
      const [ada, bo] = await seat([{}, { via: proxy.url }]);
      const heard = [ada.room, bo.room].map(heardBy);
      const seen = record(ada.room, "playerAway", "playerBack", "playerLeft");
      const send = (texts) => texts.forEach((each) => (ada.room.send(each), bo.room.send(each)));
      send(upTo(150).slice(0, 50));
      await until(() => heard.every((texts) => texts.length === 50));
      // The relay has sent these when the link breaks, so it must send them again.
      proxy.blackhole();
      send(upTo(150).slice(50, 100));
      await ada.list();
      proxy.cut();
      await next(bo, "reconnected");
      proxy.down();
      await until(() => ada.room.players.get(bo.room.me).away);
      send(upTo(150).slice(100));
      proxy.up();
      await until(() => heard.every((texts) => texts.includes("149")));
      assert.deepEqual(heard, [upTo(150), upTo(150)]);
      assert.deepEqual(seen.at(-1), ["playerBack", bo.room.me]);
    });

    test("a reload keeps the seat and its State", async (t) => {
      const { player } = await setUp(t);
      const storage = memoryStorage();
      const old = await (await player({ storage })).create();
      old.setState(1, "mine");
      await old.updatePlayer({ team: 1 });
      const { room } = await player({ storage: storage.copy() });
      assert.deepEqual([room.code, room.me], [old.code, old.me]);
      assert.equal(text(room.players.get(room.me).state.get(1)), "mine");
    });

    test("the host's place passes on with the room's State", async (t) => {
      const all = await (await setUp(t)).seat([{}, {}, {}], { hostGraceMs: 60_000 });
      const [ada, bo, cy] = all.map(({ room }) => room);
      ada.setRoomState(1, "score");
      all[0].close();
      await until(() => bo.isHost && cy.host === bo.me);
      assert.equal(text(bo.state.get(1)), "score");
      await bo.handOver(cy.me);
      await until(() => cy.isHost);
      cy.setRoomState(1, "new score");
      await until(() => text(bo.state.get(1)) === "new score");
    });

    test("players and keys come into view, and go out of it", async (t) => {
      const all = await (await setUp(t)).seat([{}, {}], { cellSize: 100 });
      const [ada, bo] = all.map(({ room }) => room);
      const seen = bo.players.get(ada.me);
      ada.setState(1, "near", { position: [10, 5] });
      ada.setRoomState(8, "far", { position: [900, 0] });
      ada.setRoomState(7, "chest", { position: [20, 30] });
      bo.setState(1, "here", { position: [50, 5] });
      await until(() => seen.inView && seen.state.has(1) && bo.state.has(7));
      assert.deepEqual([...seen.position, ...bo.positionOf(7)], [10, 5, 20, 30]);
      assert.deepEqual([...bo.keysInView], [7]);
      ada.send("psst", { to: "near" });
      assert.equal(text((await next(bo, "eventReceived"))[0]), "psst");
      bo.setState(1, "there", { position: [900, 5] });
      await until(() => !seen.inView && !bo.state.has(7) && text(bo.state.get(8)) === "far");
    });

    test(
      "a room that ticks loses a player nothing",
      { skip: Boolean(RELAY_RELEASE) },
      async (t) => {
        const { relay, player } = await setUp(t);
        const [{ room: ada }] = await (
          await jsPlayers(t, TODAY, relay.url)
        ).seat([{}], { tickRate: 100 });
        const bo = await (await player()).join(ada.code);
        const [heard, echoes, unsent] = [heardBy(bo), heardBy(ada), upTo(20)];
        bo.on("eventReceived", (bytes) => bo.send(bytes));
        ada.on("tick", () => {
          if (!unsent.length) return;
          ada.setState(1, unsent[0]);
          ada.send(unsent.shift());
        });
        await until(
          () => echoes.length === 20 && text(bo.players.get(ada.me).state.get(1)) === "19",
        );
        assert.deepEqual([heard, echoes], [upTo(20), upTo(20)]);
      },
    );

    test("a ticket gives an account, and is needed", async (t) => {
      const { player } = await setUp(t, KEYED);
      assert.equal((await player({ ticket: await sign() })).account, "ada");
      await assert.rejects(player(), { code: "ticket_required" });
    });

    test("an operator hosts, copies State, watches and moderates", async (t) => {
      const table = await setUp(t, OPEN);
      const operator = await table.operator(await sign(OPERATOR));
      const watch = await operator.watch();
      const hosted = await operator.host("@isle", { standing: true });
      hosted.setRoomState(1, "map");
      const ada = await table.player({ name: "Ada" });
      (await ada.join(hosted.code)).send("hello", { to: "host" });
      assert.equal(text((await next(hosted, "eventReceived"))[0]), "hello");

      const copy = await operator.open("@copy", { standing: true });
      await operator.restoreState(copy, await operator.exportState(hosted));
      assert.equal(text((await ada.join(copy.code, { teleport: true })).state.get(1)), "map");
      const [[news]] = await Promise.all([next(ada, "announcement"), operator.announce("Hi.")]);
      assert.equal(news, "Hi.");
      const { number } = (await operator.players()).find(({ name }) => name === "Ada");
      await until(() => watch.players.get(number)?.room === copy.number);
      const [[error]] = await Promise.all([next(ada, "closed"), operator.kick(number)]);
      assert.equal(error.code, "removed");
    });
  });
}
