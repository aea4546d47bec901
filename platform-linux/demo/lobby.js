// The ways into a room: quick match, create, a code, the list and a share link.

import { $, element, handler } from "./dom.js";
import { RoomletError } from "./roomlet/index.js";

/** @import { Client, Room } from "./roomlet/index.js" */

const LIST_EVERY_MS = 1500;

/** @type {(me: Client, enter: (room: Room) => void) => void} */
export function runLobby(me, enter) {
  // A short grace, so that the rules soon follow someone who switches between two tabs.
  const options = { maxPlayers: 8, hostGraceMs: 2000, tickRate: 25 };

  /** @param {string} code */
  async function join(code) {
    $("join-code").value = code;
    try {
      enter(await me.join(code, { password: $("password").value }));
    } catch (error) {
      if (!(error instanceof RoomletError && error.code === "wrong_password")) throw error;
      $("password").focus();
      throw $("password").value
        ? error
        : new RoomletError(error.code, "This room needs a password.");
    }
  }

  $("quick").onclick = handler(async () => enter(await me.quickMatch(options)));
  $("join").onsubmit = handler(() => join($("join-code").value));
  $("create").onsubmit = handler(async () => {
    const access = { password: $("new-password").value, private: $("private").checked };
    enter(await me.create({ ...options, ...access }));
  });

  const followLink = handler(async () => {
    const code = location.hash.slice(1);
    if (!code || code === me.room?.code) return;
    if (me.room && !confirm(`Leave this room for ${code}?`)) return;
    await me.room?.leave();
    await join(code);
  });
  addEventListener("hashchange", followLink);
  followLink();

  let shown = "";
  async function refresh() {
    const { rooms } = await me.list();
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
  async function poll() {
    if (!me.room && !document.hidden) await handler(refresh)();
    if ($("retry").hidden) setTimeout(poll, LIST_EVERY_MS);
  }
  poll();
}
