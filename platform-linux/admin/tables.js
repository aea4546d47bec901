// The tables of rooms and of disconnects.

import { element, find, format, prose } from "./dom.js";
import { explain } from "./reasons.js";

/** @typedef {{ number: number, players: number, game: string | null, code?: string, name?: string }} Room */

/** The relay lists no more than this. */
const ROOMS_SHOWN = 12;

/** @param {Room[]} rooms @param {number} open */
export function showRooms(rooms, open) {
  // The count is from another request, so a short list knows better.
  const all = rooms.length < ROOMS_SHOWN ? rooms.length : Math.max(open, rooms.length);
  const shown = all > rooms.length ? `${rooms.length} of ` : "";
  find("#room-count").textContent = `${shown}${format(all)} ${all === 1 ? "room" : "rooms"}`;
  fill("#rooms", rooms, ({ number, game, code, name, players }) => [
    [String(number)],
    [game ?? element("i", "classic")],
    [code ? element("code", code) : element("i", game === null ? "" : "private")],
    [name ?? ""],
    [format(players)],
  ]);
}

/** @param {import("./history.js").Metrics} metrics */
export function showDisconnects(metrics) {
  const reasons = Object.entries(metrics).flatMap(([name, count]) => {
    const code = /^disconnects_total{reason="(\w+)"}$/.exec(name)?.[1];
    return code && count ? [{ code, count }] : [];
  });
  reasons.sort((a, b) => b.count - a.count);
  fill("#disconnects", reasons, ({ code, count }) => [
    [element("code", code)],
    prose(explain(code)),
    [format(count)],
  ]);
}

/**
 * @template T
 * @param {string} selector @param {T[]} items @param {(item: T) => (Node | string)[][]} cellsOf
 */
function fill(selector, items, cellsOf) {
  const table = find(selector);
  // Filling it again would clear a selection, as of a code that is being copied.
  if (table.dataset.items === JSON.stringify(items)) return;
  table.dataset.items = JSON.stringify(items);
  const rows = items.map((item) => cellsOf(item).map((cell) => element("td", ...cell)));
  table.replaceChildren(...rows.map((cells) => element("tr", ...cells)));
}
