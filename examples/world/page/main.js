// Start here: stays connected to the server that served the page, and runs the player's map.

import { runChat } from "./chat.js";
import { Screen } from "./draw.js";
import { Input } from "./input.js";
import { LAYOUT, readLayout } from "./messages.js";
import { keepName, labelPlayers, listNames, ownName } from "./names.js";
import { connect, stayConnected } from "./roomlet/index.js";
import { watchSights } from "./sights.js";
import { Walker } from "./walker.js";

/** @import { Client, Room } from "./roomlet/index.js" */

const OFFLINE = "No connection to the server. Reconnecting…";
const CHEAT_FACTOR = 5;
/** A tab that was hidden does not catch up in one leap. */
const MAX_FRAME_MS = 200;

/** @param {string} id */
const $ = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} id @param {string} text */
function show(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

const screen = new Screen(/** @type {HTMLCanvasElement} */ (document.querySelector("canvas")));
const input = new Input($("world"), $("cheat"));
let isOnline = true;
let pulls = 0;

/** @param {Room} room */
function enter(room) {
  const layout = readLayout(/** @type {Uint8Array} */ (room.state.get(LAYOUT)));
  const walker = new Walker(room, layout, () => show("pulls", `Too fast! Pulled back ${++pulls}×`));
  const sights = watchSights(room);
  runChat(room, $("say"), $("log"));
  room.on("left", (error) => error.code !== "teleported" && show("status", error.message));
  show("map", `The ${room.name?.slice(1)}`);
  input.stop();

  let lastMs = performance.now();
  (function frame() {
    if (!room.active) return;
    requestAnimationFrame(frame);
    const nowMs = performance.now();
    const seconds = Math.min(nowMs - lastMs, MAX_FRAME_MS) / 1000;
    lastMs = nowMs;
    if (!walker.at) return;

    // The way walked while offline would arrive as one leap.
    const speed = isOnline ? layout.speed * (input.isCheating ? CHEAT_FACTOR : 1) : 0;
    walker.move(input.step(walker.at, speed * seconds, (point) => screen.toMap(point)));
    const names = labelPlayers(room);
    screen.draw({ room, layout, walker, names, ...sights }, walker.at, nowMs);

    show("near", listNames([...sights.players.keys()].map((id) => names.get(id))) || "nobody");
    show("count", `${[...room.players.values()].filter(({ away }) => !away).length} on this map`);
    show("position", walker.at.map(Math.round).join(", "));
  })();
}

/** @param {string} trouble */
function showLink(trouble) {
  isOnline = !trouble;
  show("status", trouble);
}

/** Runs for the first connection, and for each one that replaces it. @param {Client} me */
async function onConnected(me) {
  showLink("");
  me.on("reconnecting", () => showLink(OFFLINE));
  me.on("reconnected", () => showLink(""));
  me.on("announcement", (text) => show("status", text));
  me.on("stopping", (stopsAt) => {
    const seconds = Math.max(0, Math.ceil((stopsAt - me.now()) / 1000));
    show("status", `The server stops within ${seconds} s.`);
  });
  me.on("teleported", enter);
  enter(me.room ?? (await me.joinOrCreate("@meadow")));

  $("name").disabled = $("say").disabled = false;
  $("name").onchange = async () => {
    $("name").blur();
    const trouble = await me.update({ name: $("name").value.trim() || me.name }).catch((it) => it);
    if (isOnline) show("status", trouble?.message ?? "");
    keepName(($("name").value = me.name));
  };
}

function open() {
  const url = new URL(".", location.href).href.replace(/^http/, "ws");
  // An address that ends in "?delayMs=100&loss=0.05" shows how the game bears a bad link.
  const asked = [...new URLSearchParams(location.search)].filter(([key]) => /Ms$|^loss$/.test(key));
  const badLink = asked[0] && Object.fromEntries(asked.map(([key, text]) => [key, Number(text)]));
  keepName(($("name").value = ownName));
  return connect(url, { game: "world", name: ownName, badLink });
}

stayConnected(open, { onConnected, onRetry: () => showLink(OFFLINE) }).catch((error) =>
  showLink(error.message),
);
