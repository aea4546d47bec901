// The steps that do not start with a player's name. Each gets the scene and the rest of its line.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { secondsFromNow, sign } from "../../../clients/js/test/support/tickets.js";
import { seeded } from "../../../clients/js/test/support/world.js";
import { HUB_STEPS, OPERATOR_STEPS, RELAY_STEPS } from "./server-steps.js";
import { assertMatches } from "./values.js";
import { until } from "./wait.js";

const NOBODY = 2 ** 31 - 1;

export const STEPS = {
  /** The first player opens a room and the others join it. They forget what they heard meanwhile. */
  async seat(scene, text) {
    const [, names, options] = /^([^{]*)(.*)$/s.exec(text);
    const players = await playersIn(scene, names);
    for (const player of players) {
      const { error } = await (player === players[0]
        ? player.ask("create", ...scene.values(options))
        : player.ask("join", players[0].room.code));
      assert.ifError(error);
    }
    await settle(players);
    for (const player of players) player.heard = [];
  },

  settle: async (scene, text) => settle(await playersIn(scene, text)),

  /** Waits for the answers to the calls that ended with `&`. */
  answers: (scene) => scene.checkAnswers(),

  /** Only for showing that something does not happen in that time. */
  wait: (_, ms) => sleep(Number(ms)),

  /** Checks that two players' copies of their room are the same. */
  async agree(scene, text) {
    const looks = await Promise.all((await playersIn(scene, text)).map((player) => player.look()));
    const [first, second] = looks.map(({ room }) => ({ ...room, me: 0, nth: 0, is_host: 0 }));
    assert.deepEqual(first, second);
  },

  /** Checks that two players' clocks run, and agree to within their round trips. */
  async clocks(scene, text) {
    const [one, other] = await playersIn(scene, text);
    const [before, between, after] = [await one.look(), await other.look(), await one.look()];
    const slack = before.rtt + between.rtt + 1;
    assert.ok(before.rtt > 0 && between.rtt > 0, "a round trip takes no time");
    assert.ok(between.now > before.now - slack && between.now < after.now + slack, "they differ");
    await until("the clock to run", async () => (await other.look()).now > between.now + 20);
  },

  /** Checks that the first number less the second is between the third and the fourth. */
  difference(scene, text) {
    const [one, other, least, most] = exactly(4, scene.values(text));
    assert.ok(one - other >= least && one - other <= most, `it is ${one - other}`);
  },

  /** Checks that the first value matches the second, which may have wildcards. */
  check: (scene, text) => assertMatches(...exactly(2, scene.values(text))),

  /** Gives a value, for a variable. */
  value: (scene, text) => scene.values(text)[0],

  /** Checks that two values are not equal. */
  differ: (scene, text) => assert.notEqual(...exactly(2, scene.values(text))),

  /** Gives so many random bytes, the same each time. */
  noise(_, length) {
    const random = seeded(1);
    return Buffer.from(Array.from({ length }, () => random(256))).toString("latin1");
  },

  /** Gives a text with the other values put in for each `%`. */
  text(scene, text) {
    const [template, ...values] = scene.values(text);
    return template.replaceAll("%", () => values.shift());
  },

  /** Gives a room's code as a Japanese keyboard might type it. */
  full_width(scene, text) {
    const letters = [...scene.values(text)[0].toLowerCase()];
    return letters.map((each) => String.fromCharCode(each.charCodeAt(0) + 0xfee0)).join("\u3000");
  },

  /** Gives a ticket with these claims, and another key or algorithm if one follows them. */
  ticket(scene, text) {
    const [claims, { key, algorithm } = {}] = scene.values(text);
    for (const time of ["exp", "nbf"]) {
      if (time in claims)
        claims[time] = claims[time] === null ? undefined : secondsFromNow(claims[time]);
    }
    return sign(claims, key, algorithm);
  },

  /** A relay's number may follow the player's name. Gives the link, for use in place of a name. */
  async link(scene, text) {
    const [, name, number, step, rest] = /^(\w+) (?:(\d) )?(\w+)(.*)$/s.exec(text);
    const link =
      scene.variables.get(name) ??
      (await scene.player(name).route.link(scene.servers.relay(number)));
    assert.ok(step in link, `there is no step "link ${step}"`);
    await link[step](...scene.values(rest));
    return link;
  },

  /** Has the relay move a player into the room of a code, as Rules can, with no request open. */
  async teleport(scene, text) {
    const [, name, code] = /^(\w+) (.*)$/.exec(text);
    const player = scene.player(name);
    const request = JSON.stringify({ type: "join", code: scene.lookUp(code), teleport: true });
    (await player.route.link()).forge_request(request);
    assert.ifError((await player.ask("send", request, { channel: 60_000 })).error);
  },

  relay: oneOf(RELAY_STEPS),
  hub: oneOf(HUB_STEPS),
  operator: oneOf(OPERATOR_STEPS),
};

function exactly(count, values) {
  assert.equal(values.length, count, `it needs ${count} values`);
  return values;
}

function oneOf(steps) {
  return (scene, text) => {
    const [step, ...values] = scene.values(text);
    assert.ok(Object.hasOwn(steps, step), `"${step}" is not one of ${Object.keys(steps)}`);
    return steps[step](scene, ...values);
  };
}

async function playersIn(scene, text) {
  const players = [];
  for (const name of text.trim().split(" ")) players.push(await scene.connected(name));
  return players;
}

/** Ends when each player has got all that any of them had sent. */
async function settle(players) {
  for (let round = 0; round < 2; round++) await Promise.all(players.map(askRelay));
}

/** A list would be answered by a hub, so in a room this asks for what the relay must refuse. */
async function askRelay(player) {
  const { error } = await player.ask("kick", NOBODY);
  if (error?.code === "not_in_room") assert.ifError((await player.ask("list")).error);
  else assert.match(String(error?.code), /^(not_host|player_not_found)$/);
}
