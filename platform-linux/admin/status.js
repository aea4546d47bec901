// Whether the relay runs, drains or does not answer.

import { find, prose } from "./dom.js";

/** @param {number} at */
const clock = (at) => new Date(at).toLocaleTimeString();

/** @param {number} seconds */
function duration(seconds) {
  const whole = Math.ceil(seconds);
  return whole < 120 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/**
 * @param {import("./history.js").History} history
 * @returns {[kind: string, status: string, notice: string]}
 */
function describe({ current, last, restartedAt }) {
  if (!current) {
    const since = last ? ` since ${clock(last.at)}, and the tables are from then` : "";
    const cause = last?.now.stopping ? "It was stopping." : "It is down, or out of reach.";
    return [
      "down",
      "Not answering",
      `The relay has not answered${since}. ${cause} This page keeps trying.`,
    ];
  }
  if (current.now.stopping) {
    const left = duration(current.now.drain_remaining_seconds);
    return [
      "stopping",
      "Stopping",
      `The relay stops in ${left}, or sooner if its rooms empty. Until then it refuses newcomers. \`--drain-time\` sets the wait.`,
    ];
  }
  return [
    "running",
    restartedAt ? `Running, restarted at about ${clock(restartedAt)}` : "Running",
    "",
  ];
}

/** @param {import("./history.js").History} history */
export function showStatus(history) {
  const [kind, status, notice] = describe(history);
  document.body.className = kind;
  document.title = notice ? `${status} · roomlet` : "roomlet";
  // A screen reader would say it again each time that it is written.
  if (find("#status").textContent !== status) find("#status").textContent = status;
  find("#notice").hidden = !notice;
  find("#notice").replaceChildren(...prose(notice));
}
