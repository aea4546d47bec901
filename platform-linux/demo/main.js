// Start here: stays connected to the relay that served the page, and switches between lobby and room.

import { runChat } from "./chat.js";
import { $, handler, showConnection, toast } from "./dom.js";
import { runGame } from "./game.js";
import { comeBack, runLobby } from "./lobby.js";
import { runPanel } from "./panel.js";
import { connect, stayConnected } from "./roomlet/index.js";
import { recall, remember } from "./storage.js";

/** @import { Client, Room } from "./roomlet/index.js" */

const NAMES = "Bean Clover Fig Juniper Maple Mochi Olive Pebble Pip Plum Sprout Wren".split(" ");
const NEWS_MS = 10_000;
const OFFLINE = "No connection to the server. Reconnecting…";
/** The ways out of a room that are not the connection's fault. */
const ROOM_ENDS = ["left", "kicked", "room_closed", "host_left"];

let name = recall("name") ?? NAMES[Math.floor(Math.random() * NAMES.length)];
/** @type {Room | null} It stays on the screen while the player gets back in. */
let shownRoom = null;

/** @param {Room | null} room @param {string} [note] Why the player is in the lobby. */
function showScreen(room, note = "") {
  shownRoom = room;
  history.replaceState(
    null,
    "",
    location.pathname + location.search + (room ? `#${room.code}` : ""),
  );
  document.body.classList.toggle("playing", Boolean(room));
  $("lobby").hidden = Boolean(room);
  $("room").hidden = $("leave").hidden = !room;
  $("note").textContent = note;
  if (!room) $("log").replaceChildren();
  if (note) $("note").scrollIntoView(false);
}

/** On a phone, the lawn may be under a notice, or scrolled out of sight. */
function showLawn() {
  $("toast").hidden = true;
  scrollTo(0, 0);
}

/** @type {(me: Client, room: Room) => void} */
function enter(me, room) {
  const stay = new AbortController();
  showScreen(room);
  showLawn();
  room.on("started", showLawn);
  // A host that was replaced may have had a write on its way, which is no news for the player.
  room.on("refused", (error) => error.code !== "not_host" && toast(error.message));
  room.on("left", ({ code, message }) => {
    stay.abort();
    if (ROOM_ENDS.includes(code)) showScreen(null, code === "left" ? "" : message);
  });
  $("leave").onclick = handler(() => (showScreen(null), room.leave()));
  runPanel(me, room, stay.signal);
  runChat(room);
  runGame(me, room, stay.signal);
}

/** Runs for the first connection, and for each one that replaces it. @param {Client} me */
async function onConnected(me) {
  const life = new AbortController();
  showConnection("");
  me.on("reconnecting", () => showConnection(OFFLINE));
  me.on("reconnected", () => showConnection(""));
  me.on("closed", () => life.abort());
  me.on("announcement", (text) => toast(text, NEWS_MS));
  me.on("stopping", (stopsAt) => {
    const seconds = Math.max(0, Math.ceil((stopsAt - me.now()) / 1000));
    toast(`The server stops within ${seconds} s.`, NEWS_MS);
  });

  $("name").onchange = handler(async () => {
    $("name").blur();
    await me.update({ name: $("name").value.trim() || name });
    remember("name", ($("name").value = name = me.name));
  });
  $("name").disabled = false;

  const followLink = runLobby(me, (room) => enter(me, room), life.signal);
  if (shownRoom) {
    await comeBack(me, shownRoom).then(
      (room) => {
        const isNew = room.code !== shownRoom?.code;
        enter(me, room);
        if (isNew) toast("The room has a new code and link.", NEWS_MS);
      },
      (error) => life.signal.aborted || showScreen(null, error.message),
    );
  } else {
    const link = location.hash;
    if (me.room)
      enter(me, me.room); // A reload keeps the seat.
    else showScreen(null);
    await followLink(link);
  }
}

function open() {
  const url = new URL(".", location.href).href.replace(/^http/, "ws");
  // An address that ends in "?delayMs=100&loss=0.05" shows how the game bears a bad link.
  const asked = [...new URLSearchParams(location.search)].filter(([key]) => /Ms$|^loss$/.test(key));
  const badLink = asked[0] && Object.fromEntries(asked.map(([key, text]) => [key, Number(text)]));
  remember("name", ($("name").value = name));
  return connect(url, { game: "tag", version: "2", name, badLink });
}

async function main() {
  showConnection("Connecting…");
  $("retry").hidden = true;
  await stayConnected(open, {
    onConnected,
    onRetry: ({ code }) =>
      showConnection(code === "server_full" ? "The server is full. Waiting for a place…" : OFFLINE),
  }).catch((error) => showConnection(error.message));
  // Only an error that waiting does not cure, such as a ban, comes this far.
  $("lobby").hidden = $("room").hidden = $("leave").hidden = $("name").disabled = true;
  document.body.classList.remove("playing");
  $("retry").hidden = false;
}

$("retry").onclick = main;
main();
