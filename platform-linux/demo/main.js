// Start here: connects to the relay that served the page, and switches between lobby and room.

import { runChat } from "./chat.js";
import { $, handler, toast } from "./dom.js";
import { runGame } from "./game.js";
import { runLobby } from "./lobby.js";
import { runPanel } from "./panel.js";
import { connect } from "./roomlet/index.js";

/** @import { Client, Room } from "./roomlet/index.js" */

const NAMES = "Bean Clover Fig Juniper Maple Mochi Olive Pebble Pip Plum Sprout Wren".split(" ");
const NEWS_MS = 10_000;

/** @param {string} text */
function showConnection(text) {
  $("connection").textContent = text;
  $("connection").hidden = !text;
}

/** @param {Error} error */
function showClosed(error) {
  showConnection(error.message);
  $("lobby").hidden = $("room").hidden = $("leave").hidden = $("name").disabled = true;
  $("toast").hidden = true;
  $("retry").hidden = false;
  $("retry").onclick = () => location.reload();
}

/** @param {Room | null} room */
function showScreen(room) {
  $("lobby").hidden = Boolean(room);
  $("room").hidden = $("leave").hidden = !room;
}

/** @type {(me: Client, room: Room) => void} */
function enter(me, room) {
  const stay = new AbortController();
  history.replaceState(null, "", `#${room.code}`);
  showScreen(room);
  $("toast").hidden = true;
  // On a phone, the lawn may have been scrolled out of sight.
  scrollTo(0, 0);
  room.on("started", () => scrollTo(0, 0));
  // A host that was replaced may have had a write on its way, which is no news for the player.
  room.on("refused", (error) => error.code !== "not_host" && toast(error.message));
  room.on("left", (error) => {
    stay.abort();
    history.replaceState(null, "", location.pathname);
    showScreen(null);
    if (error.code !== "left") toast(error.message);
  });
  runPanel(me, room, stay.signal);
  runChat(room);
  runGame(me, room, stay.signal);
}

async function main() {
  const url = new URL(".", location.href).href.replace(/^http/, "ws");
  const name = sessionStorage.getItem("name") ?? NAMES[Math.floor(Math.random() * NAMES.length)];
  const me = await connect(url, { game: "tag", version: "2", name });
  sessionStorage.setItem("name", name);
  showConnection("");
  me.on("reconnecting", () => showConnection("Connection lost. Reconnecting…"));
  me.on("reconnected", () => showConnection(""));
  me.on("closed", (error) => error && showClosed(error));
  me.on("announcement", (text) => toast(text, NEWS_MS));
  me.on("stopping", (stopsAt) => {
    const seconds = Math.max(0, Math.ceil((stopsAt - me.now()) / 1000));
    toast(`The relay stops within ${seconds} s.`, NEWS_MS);
  });

  $("name").value = name;
  $("name").disabled = false;
  $("name").onchange = handler(async () => {
    $("name").blur();
    await me.update({ name: $("name").value.trim() || me.name });
    sessionStorage.setItem("name", ($("name").value = me.name));
  });

  showScreen(null);
  runLobby(me, (room) => enter(me, room));
  if (me.room) enter(me, me.room); // A reload keeps the seat.
}

main().catch(showClosed);
