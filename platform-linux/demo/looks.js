// Gives each player a colour and a name that nobody else in the room has, the same on every page.

/** @import { Player } from "./roomlet/index.js" */

const COLORS = "#ffd166 #6ecbff #ff9ecd #b9f27c #c3a6ff #ffa66b #7df5e0 #e6e2d3".split(" ");

/** @type {(players: Iterable<Player>) => (Player & { color: string })[]} Who came first chooses first. */
export function withLooks(players) {
  const [names, colors] = [new Set(), new Set()];
  const oldestFirst = [...players].sort((a, b) => a.id - b.id);
  return oldestFirst.map((player) => {
    const choices = COLORS.map((_, i) => COLORS[(player.id - 2 + i) % COLORS.length]);
    const color = choices.find((choice) => !colors.has(choice)) ?? choices[0];
    let { name } = player;
    for (let n = 2; names.has(name); n++) name = `${player.name} ${n}`;
    names.add(name);
    colors.add(color);
    return { ...player, name, color };
  });
}
