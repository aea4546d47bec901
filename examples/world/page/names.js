// What players are called: this one's own name, and the labels of those on the map.

/** @import { Room } from "./roomlet/index.js" */

const NAMES = "Alder Briar Cedar Fern Hazel Ivy Moss Reed Rowan Sage Sorrel Willow".split(" ");
const MAX_LISTED = 4;

export let ownName = NAMES[Math.floor(Math.random() * NAMES.length)];
try {
  ownName = sessionStorage.getItem("name") ?? ownName;
} catch {
  // The browser blocks site data.
}

/** @param {string} name */
export function keepName(name) {
  ownName = name;
  try {
    sessionStorage.setItem("name", name);
  } catch {
    // The name then lasts as long as the page.
  }
}

/** By id. Of players who share a name, the later ones get a number. @param {Room} room */
export function labelPlayers(room) {
  /** @type {Map<number, string>} */
  const labels = new Map();
  const taken = new Set();
  for (const { id, name, away } of room.players.values()) {
    let label = name;
    for (let n = 2; taken.has(label); n++) label = `${name} ${n}`;
    taken.add(label);
    labels.set(id, away ? `${label} (away)` : label);
  }
  return labels;
}

/** @param {unknown[]} names */
export function listNames(names) {
  const rest = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : "";
  return names.slice(0, MAX_LISTED).join(", ") + rest;
}
