// Start here: connects to the server that served the page, and runs whichever map the player is on.

import { runChat } from "./chat.js";
import { Screen } from "./draw.js";
import { Input } from "./input.js";
import { LAYOUT, readLayout } from "./messages.js";
import { connect } from "./roomlet/index.js";
import { watchSights } from "./sights.js";
import { Walker } from "./walker.js";

/** @import { Room } from "./roomlet/index.js" */

const NAMES = "Alder Briar Cedar Fern Hazel Ivy Moss Reed Rowan Sage Sorrel Willow".split(" ");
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
    screen.draw({ room, layout, walker, ...sights }, walker.at, nowMs);

    const near = [...sights.players.keys()].map((id) => room.players.get(id)?.name);
    show("near", near.join(", ") || "nobody");
    show("count", `${room.players.size} on this map`);
    show("position", walker.at.map(Math.round).join(", "));
  })();
}

async function main() {
  const url = new URL(".", location.href).href.replace(/^http/, "ws");
  const name = sessionStorage.getItem("name") ?? NAMES[Math.floor(Math.random() * NAMES.length)];
  const me = await connect(url, { game: "world", name });
  /** @param {string} trouble */
  function showLink(trouble) {
    isOnline = !trouble;
    show("status", trouble);
  }
  showLink("");
  me.on("reconnecting", () => showLink("Connection lost. Reconnecting…"));
  me.on("reconnected", () => showLink(""));
  me.on("closed", (error) => error && showLink(error.message));
  me.on("teleported", enter);
  enter(me.room ?? (await me.joinOrCreate("@meadow")));

  const showName = () => sessionStorage.setItem("name", ($("name").value = me.name));
  showName();
  $("name").disabled = $("say").disabled = false;
  $("name").onchange = async () => {
    $("name").blur();
    await me.update({ name: $("name").value.trim() || me.name }).then(
      () => show("status", ""),
      (error) => show("status", error.message),
    );
    showName();
  };
}

main().catch((error) => show("status", error.message));
