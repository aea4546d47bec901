// Helpers for the page. Text goes in as text, so that no player can inject markup.

/** @param {string} id */
export const $ = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
export function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text, showMs = 5000) {
  $("toast").textContent = text;
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => ($("toast").hidden = true), showMs);
}

/** Says what is wrong with the connection, or with "" that nothing is. @param {string} text */
export function showConnection(text) {
  $("connection").textContent = text;
  $("connection").hidden = !text;
  $("toast").hidden = true;
}

/** What the second click of a double click is refused with, since the first has done the work. */
const DONE_ALREADY = ["already_in_room", "wrong_status", "player_not_found"];

/**
 * Makes an event handler that shows the relay's sentence if the action is refused.
 * @param {() => unknown} action
 * @returns {(event?: Event) => Promise<void>}
 */
export const handler = (action) => async (event) => {
  event?.preventDefault();
  try {
    await action();
  } catch (/** @type {any} */ error) {
    // Without a connection everything fails, and its notice says why.
    if ($("connection").hidden && !DONE_ALREADY.includes(error.code)) toast(error.message);
  }
};
