// The rules, which the host runs. All that they know is in the room's State, so any player can
// take over between two calls.

import { distance, RADIUS } from "./arena.js";
import { withLooks } from "./looks.js";
import { MATCH, POSITION, readMatch, readPosition } from "./messages.js";

/** @import { Room } from "./roomlet/index.js" */
/** @import { Match } from "./messages.js" */

export const ROUNDS = 3;
export const ROUND_MS = 30_000;
const AWAY_MS = 4000;
const ALONE_MS = 10_000;
const HEAD_START_MS = 3000;
const FREEZE_MS = 1500; // Or the new "it" would tag straight back.

/** @type {(room: Room, now: number) => Promise<void>} */
export async function referee(room, now) {
  const match = readMatch(room);
  const isDeserted = room.players.size < 2 || (match?.aloneAt && now > match.aloneAt + ALONE_MS);
  let next;
  if (!match) next = newRound(room, now, 1, {});
  else if (isDeserted) next = { ...match, winners: [] };
  else if (now < match.endsAt) next = play(room, now, match);
  else if (match.round < ROUNDS) next = newRound(room, now, match.round + 1, match.scores);
  else next = { ...match, winners: winners(room, match.scores) };
  if (next !== match) room.setRoomState(MATCH, JSON.stringify(next));
  if (next.winners) await room.finish();
}

/** The players whose seats are not merely held. @param {Room} room */
export const present = (room) => withLooks(room.players.values()).filter(({ away }) => !away);

/** @type {(room: Room, now: number, round: number, scores: Match["scores"]) => Match} */
function newRound(room, now, round, scores) {
  const huntAt = now + HEAD_START_MS;
  const times = { huntAt, scoreAt: huntAt + 500, endsAt: huntAt + ROUND_MS };
  return { startedAt: room.startedAt ?? 0, round, it: leader(room, scores), scores, ...times };
}

/** @type {(room: Room, now: number, match: Match) => Match} */
function play(room, now, match) {
  const isAlone = present(room).length < 2;
  if (isAlone !== Boolean(match.aloneAt)) return { ...match, aloneAt: isAlone ? now : 0 };
  const it = room.players.get(match.it);
  // A short drop, such as a reload, is no escape. A long one must not stall the round.
  if (!it || (it.away && match.awayAt && now > match.awayAt + AWAY_MS)) {
    return { ...match, it: leader(room, match.scores), huntAt: now + FREEZE_MS, awayAt: 0 };
  }
  if (it.away !== Boolean(match.awayAt)) return { ...match, awayAt: it.away ? now : 0 };
  const runners = present(room).filter(({ id }) => id !== it.id);

  const hunter = now >= match.huntAt && !it.away && readPosition(it.state.get(POSITION));
  const caught = runners.find((runner) => {
    const position = readPosition(runner.state.get(POSITION));
    return hunter && position && distance(hunter, position) < 2 * RADIUS;
  });
  if (caught) return { ...match, it: caught.id, huntAt: now + FREEZE_MS };

  if (now < match.scoreAt) return match;
  const seconds = 1 + Math.floor((now - match.scoreAt) / 1000);
  const scores = { ...match.scores };
  for (const { id } of runners) scores[id] = (scores[id] ?? 0) + seconds;
  return { ...match, scores, scoreAt: match.scoreAt + 1000 * seconds };
}

/** @type {(room: Room, scores: Match["scores"]) => number} */
function leader(room, scores) {
  const ids = present(room).map(({ id }) => id);
  return ids.sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0))[0];
}

/** @type {(room: Room, scores: Match["scores"]) => string[]} */
function winners(room, scores) {
  const players = withLooks(room.players.values());
  const best = Math.max(...players.map(({ id }) => scores[id] ?? 0));
  return players.filter(({ id }) => scores[id] === best).map(({ name }) => name);
}
