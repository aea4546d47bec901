// Chat. The server passes each line to both maps. Text goes in as text, never as markup.

import { CHAT, readLine } from "./messages.js";

/** @import { Room } from "./roomlet/index.js" */

const MAX_LINES = 100;

/** @type {string[]} This player's lines that have yet to come back, perhaps on the other map. */
const unheard = [];
/** @type {string[]} They wait for the later lines' answers, so that they go back in order. */
const refused = [];

/** @param {Room} room @param {HTMLInputElement} input @param {HTMLElement} log */
export function runChat(room, input, log) {
  /** Puts lines that nobody got back in the box. */
  function giveBack() {
    const lines = [...refused.splice(0), ...unheard.splice(0)];
    if (lines.length) input.value = [...lines, input.value].join(" ").trim();
  }

  room.on("left", ({ code }) => code !== "teleported" && giveBack());
  room.on("eventReceived", (bytes, _from, channel) => {
    if (channel !== CHAT) return;
    const { name, text } = readLine(bytes);
    // The server answers each line in turn: with the line, or with a refusal, which has no name.
    if (!name) refused.push(...unheard.splice(0, 1));
    else if (text === unheard[0]) unheard.shift();
    if (!unheard.length) giveBack();

    const [line, who, words] = ["li", "b", name ? "bdi" : "i"].map((tag) =>
      document.createElement(tag),
    );
    who.textContent = name;
    words.textContent = text;
    line.append(who, " ", words);
    const isAtEnd = log.scrollHeight - log.scrollTop < log.clientHeight + 8;
    log.append(line);
    if (log.children.length > MAX_LINES) log.children[0].remove();
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  });

  /** @type {HTMLFormElement} */ (input.form).onsubmit = (event) => {
    event.preventDefault();
    // The line must come back as it went, so what UTF-8 or the server would change goes now.
    const text = input.value.replace(/[\p{Cc}\p{Cs}]/gu, " ").trim();
    if (!text) return input.blur(); // Gives the keys back to the walker.
    if (!room.active) return;
    room.send(text, { channel: CHAT });
    unheard.push(text);
    input.value = "";
    input.focus();
    log.scrollTop = log.scrollHeight;
  };
}
