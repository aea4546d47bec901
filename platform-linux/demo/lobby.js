// The ways into a room: quick match, create, a code, the list, a share link, and coming back.

import { $, element, handler } from "./dom.js";
import { RoomletError } from "./roomlet/index.js";
import { recall, remember } from "./storage.js";

/** @import { Client, Room } from "./roomlet/index.js" */

const LIST_EVERY_MS = 1500;
/** A short grace, so that the rules soon follow someone who switches between two tabs. */
const OPTIONS = { maxPlayers: 8, hostGraceMs: 2000, tickRate: 25 };

/** A share link has the code after its "#". @param {string} text */
const codeIn = (text) => text.slice(text.lastIndexOf("#") + 1);

/**
 * Enters the room that an earlier connection was in. If that is gone, as after a restart, its
 * players meet again in a room that is named after its code.
 * @type {(me: Client, lost: Room) => Promise<Room>}
 */
export function comeBack(me, lost) {
  const password = (lost.hasPassword && recall("password")) || "";
  $("join-code").value = lost.code; // For another try, should this one be refused.
  return me.join(lost.code, { password }).catch((error) => {
    if (error.code !== "room_not_found") throw error;
    return me.joinOrCreate(lost.name || lost.code, { ...OPTIONS, password, private: lost.private });
  });
}

/**
 * Returns a function that follows a share link.
 * @type {(me: Client, enter: (room: Room) => void, signal: AbortSignal) => (link: string) => unknown}
 */
export function runLobby(me, enter, signal) {
  /** @param {string} code */
  async function join(code) {
    const password = $("password").value;
    $("join-code").value = code;
    try {
      enter(await me.join(code, { password }));
      remember("password", password);
    } catch (error) {
      if (!(error instanceof RoomletError && error.code === "wrong_password")) throw error;
      $("password").focus();
      throw password ? error : new RoomletError(error.code, "This room needs a password.");
    }
  }

  /** @param {string} link */
  async function followLink(link) {
    const code = codeIn(link);
    if (!code || code === me.room?.code) return;
    if (me.room && !confirm(`Leave this room for ${code}?`)) return;
    await me.room?.leave();
    await join(code);
  }

  $("quick").onclick = handler(async () => enter(await me.quickMatch(OPTIONS)));
  $("join").onsubmit = handler(() => join(codeIn($("join-code").value)));
  $("create").onsubmit = handler(async () => {
    const password = $("new-password").value;
    enter(await me.create({ ...OPTIONS, password, private: $("private").checked }));
    remember("password", password);
  });
  onhashchange = handler(() => followLink(location.hash));
  runList(me, join, signal);
  return (link) => handler(() => followLink(link))();
}

/** @type {(me: Client, join: (code: string) => unknown, signal: AbortSignal) => Promise<void>} */
async function runList(me, join, signal) {
  let pageCount = 1;
  let shown = "";
  async function refresh() {
    let { rooms, next } = await me.list({ limit: 50 });
    for (let page = 1; page < pageCount && next; page++) {
      const more = await me.list({ limit: 50, after: next });
      [rooms, next] = [rooms.concat(more.rooms), more.next];
    }
    $("more").hidden = !next;
    if (shown === JSON.stringify(rooms)) return;
    shown = JSON.stringify(rooms);
    const rows = rooms.map(({ code, playerCount, maxPlayers, status, hasPassword }) => {
      const about = `${playerCount}/${maxPlayers} · ${status}${hasPassword ? " · password" : ""}`;
      const button = element("button", "Join");
      button.onclick = handler(() => join(code));
      return element("li", element("span", code), element("small", about), button);
    });
    $("rooms").replaceChildren(...rows);
  }
  $("more").onclick = handler(() => (pageCount++, refresh()));

  while (!signal.aborted) {
    if (!me.room && !document.hidden) await handler(refresh)();
    await new Promise((resolve) => setTimeout(resolve, LIST_EVERY_MS));
  }
}
