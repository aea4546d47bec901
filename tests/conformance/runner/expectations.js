// The steps that start with a player's name and are no calls.
import assert from "node:assert/strict";
import { matches, mismatch } from "./values.js";
import { cameTrue, until } from "./wait.js";

/** A pattern may leave out an event's last arguments. */
const isEvent = (event, pattern) => pattern.every((each, at) => matches(event[at], each));

export const EXPECTATIONS = {
  /** Takes these events, which must be all that have come of their kinds, in this order. */
  async hears(scene, player, text, items) {
    const [, word, rest] = /^(only\b|no\b|nothing$|) ?(.*)$/s.exec(text);
    const lines = word === "no" ? [] : [rest, ...items].filter(Boolean);
    const wanted = lines.map((line) => scene.values(line));
    const kinds = word === "no" ? rest.split(" ") : wanted.map(([kind]) => kind);
    assert.ok(word === "nothing" || kinds.length, "it names no event");
    for (const kind of kinds) assert.ok(EVENTS.has(kind), `there is no event ${kind}`);
    const counted = new Set(word === "only" || word === "nothing" ? EVENTS : kinds);
    const heard = () => player.heard.filter(([kind]) => counted.has(kind));
    await cameTrue(() => heard().length >= wanted.length);
    const events = heard();
    const wrong = events.findIndex((event, at) => !wanted[at] || !isEvent(event, wanted[at]));
    if (wrong >= 0 || events.length < wanted.length) {
      const from = Math.max(0, (wrong < 0 ? events.length : wrong) - 10);
      throw mismatch(events.slice(from), wanted.slice(from));
    }
    player.heard = player.heard.filter(([kind]) => !counted.has(kind));
  },

  /** Waits for an event among any others, and leaves it there. Gives the event. */
  async awaits(scene, player, text) {
    const wanted = scene.values(text);
    const find = () => player.heard.find((event) => isEvent(event, wanted));
    await until("the event", find);
    return find();
  },

  /** Discards all that the player has heard. */
  forgets(_, player) {
    player.heard = [];
  },

  /** Waits until a field of what `look` gives has a value. */
  async sees(scene, player, text) {
    const [, path, rest] = /^(\S+) (.*)$/s.exec(text);
    const read = async () => scene.follow(await player.look(), path.split("."));
    await untilMatch(read, scene.values(rest)[0]);
  },

  /** Waits until the list has these rooms. A hub's list follows its relays a moment later. */
  async lists(scene, player, text) {
    await untilMatch(async () => (await player.ask("list")).result?.rooms, scene.values(text)[0]);
  },

  /** Takes the player's link down, and waits until the player has noticed. */
  async drops(scene, player) {
    const before = player.drops;
    (await player.route.link()).down();
    await until("reconnecting", () => player.drops > before);
  },
};

async function untilMatch(read, wanted) {
  let value;
  if (!(await cameTrue(async () => matches((value = await read()), wanted)))) {
    throw mismatch(value, wanted);
  }
}

const EVENTS = new Set(
  `reconnecting reconnected gap closed announcement stopping teleported event_received
  state_changed state_deleted room_state_changed room_state_deleted player_entered_view
  player_exited_view key_entered_view key_exited_view player_joined player_changed player_away
  player_back player_left host_changed changed started finished left refused spectator_joined
  spectator_left wait_changed follow_failed party_changed party_left tick`.split(/\s+/),
);
