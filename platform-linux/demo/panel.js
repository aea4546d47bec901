// All around the lawn: the status line, the buttons, the share link, the players and the path.

import { $, element, handler, toast } from "./dom.js";
import { withLooks } from "./looks.js";
import { readMatch } from "./messages.js";
import { present, ROUND_MS, ROUNDS } from "./rules.js";

/** @import { Client, Room } from "./roomlet/index.js" */
/** @import { Match } from "./messages.js" */

const LIST = new Intl.ListFormat("en");

/** @type {(me: Client, room: Room, signal: AbortSignal) => void} */
export function runPanel(me, room, signal) {
  const isReady = () => Boolean(room.players.get(room.me)?.ready);
  $("code").textContent = room.code;
  $("link").value = `${location.origin}${location.pathname}#${room.code}`;
  $("copy").onclick = handler(copyLink);
  $("start").onclick = handler(() => start(room));
  $("ready").onclick = handler(() => room.updatePlayer({ ready: !isReady() }));

  function render() {
    const match = readMatch(room);
    const started = room.status === "started";
    const status = describe(room, match);
    // A screen reader would repeat it on every write.
    if ($("status").textContent !== status) $("status").textContent = status;
    $("ready").hidden = started;
    $("ready").ariaPressed = String(isReady());
    $("start").hidden = started || !room.isHost;
    $("start").disabled = present(room).length < 2;
    $("round").textContent = started && match ? `Round ${match.round} of ${ROUNDS}` : "";
    $("clock").textContent = started && match ? clock(match, me.now()) : "";
    const path = me.usesUdp ? "WebTransport" : "WebSocket";
    $("path").textContent = `${path} · ${Math.round(me.rtt)} ms round trip`;
    renderPlayers(room, match);
  }
  $("players").replaceChildren();
  render();
  const timer = setInterval(render, 100);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/** @param {Room} room */
async function start(room) {
  const awaited = present(room).filter(({ ready }) => !ready);
  const names = awaited.map(({ id, name }) => (id === room.me ? "you" : name));
  if (names.length) return toast(`Waiting for ${LIST.format(names)} to press Ready.`);
  // The relay starts only if everyone is ready, and nobody should wait for a closed tab.
  const absent = [...room.players.values()].filter(({ ready }) => !ready);
  await Promise.all(absent.map(({ id }) => room.updatePlayer({ ready: true }, id)));
  await room.start();
}

async function copyLink() {
  $("link").select();
  // Plain http has no navigator.clipboard.
  if (navigator.clipboard) await navigator.clipboard.writeText($("link").value);
  else if (!document.execCommand("copy")) return;
  $("copy").focus();
  toast("Link copied. Send it to a friend, or open it in a new tab.");
}

/** @type {(match: Match, now: number) => string} */
function clock({ endsAt }, now) {
  const seconds = Math.ceil(Math.max(0, Math.min(ROUND_MS, endsAt - now)) / 1000);
  return `0:${String(seconds).padStart(2, "0")}`;
}

/** @type {(room: Room, match: Match | null) => string} */
function describe(room, match) {
  if (room.status === "started") {
    const it = withLooks(room.players.values()).find(({ id }) => id === match?.it);
    return !it ? "Get set…" : it.id === room.me ? "You are it!" : `${it.name} is it. Run!`;
  }
  const winners = LIST.format(match?.winners ?? []);
  const result = winners ? `${winners} won! ` : match ? "Match cut short. " : "";
  const players = present(room);
  if (players.length < 2) return result || "Share the link to play.";
  const readyCount = players.filter(({ ready }) => ready).length;
  return result + (result && !readyCount ? "Again?" : `${readyCount} of ${players.length} ready`);
}

/**
 * Rows are updated in place, since a click on a replaced button is lost.
 * @type {(room: Room, match: Match | null) => void}
 */
function renderPlayers(room, match) {
  const started = room.status === "started";
  for (const row of $("players").querySelectorAll("li")) {
    if (!room.players.has(row.value)) row.remove();
  }
  for (const { id, name, color, ready, away } of withLooks(room.players.values())) {
    const row = $("players").querySelector(`[value="${id}"]`) ?? addRow(room, id);
    const [blob, label, badges, kick, score] = row.children;
    const flags = { you: id === room.me, host: id === room.host, away, ready: ready && !started };
    blob.classList.toggle("it", started && match?.it === id);
    /** @type {HTMLElement} */ (blob).style.color = color;
    label.textContent = name;
    badges.textContent = Object.entries(flags)
      .flatMap(([flag, on]) => (on ? flag : []))
      .join(" · ");
    score.textContent = match ? String(match.scores[id] ?? 0) : "";
    kick.toggleAttribute("hidden", !room.isHost || id === room.me);
  }
}

/** @type {(room: Room, id: number) => Element} */
function addRow(room, id) {
  const [blob, kick] = [element("i"), element("button", "Kick")];
  blob.className = "blob";
  const reason = "The host removed you from the room.";
  kick.onclick = handler(() => room.kick(id, { reason, bar: true }));
  const row = element("li", blob, element("span"), element("small"), kick, element("b"));
  row.setAttribute("value", String(id));
  return $("players").appendChild(row);
}
