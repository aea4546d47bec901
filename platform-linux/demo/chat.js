// Chat, as events to everyone: the sender then sees the lines in the same order as the others.

import { $, element, handler } from "./dom.js";
import { withLooks } from "./looks.js";
import { CHAT } from "./messages.js";

/** @import { Player, Room } from "./roomlet/index.js" */

const MAX_LINES = 100;

/** @param {Room} room */
export function runChat(room) {
  const [log, input] = [$("log"), $("say")];
  /** @type {string[]} This player's lines that have yet to come back. */
  const unheard = [];

  /** @type {(player: Player | undefined, rest: Node | string) => void} */
  function addLine(player, rest) {
    if (!player) return;
    // A player who has just left is no longer in the room's list.
    const players = withLooks(new Set(room.players.values()).add(player));
    const [{ name, color }] = players.filter(({ id }) => id === player.id);
    const who = element("b", `${name} `);
    who.style.color = color;
    const isAtEnd = log.scrollHeight - log.scrollTop < log.clientHeight + 8;
    log.append(element("li", who, rest));
    if (log.children.length > MAX_LINES) log.children[0].remove();
    if (isAtEnd || player.id === room.me) log.scrollTop = log.scrollHeight;
  }

  room.on("playerJoined", (player) => addLine(player, "joined"));
  room.on("playerLeft", (player) => addLine(player, "left"));
  room.on("eventReceived", (bytes, from, channel) => {
    if (channel !== CHAT) return;
    if (from === room.me) unheard.shift();
    const text = new TextDecoder().decode(bytes).slice(0, input.maxLength);
    addLine(room.players.get(from), element("span", text));
  });
  room.on("left", () => (input.value = [...unheard, input.value].filter(Boolean).join(" ")));

  $("chat").onsubmit = handler(() => {
    if (!input.value.trim()) return input.blur(); // Gives the keys back to the game.
    room.send(input.value, { to: "all", channel: CHAT });
    unheard.push(input.value);
    input.value = "";
    input.focus();
  });
}
