// While a page is being developed, each of its tabs is a player of its own. A tab holds a lock on
// its number for as long as it lives, and the number goes into the keys of its login and device id.

import { claimSlot } from "./storage.js";

const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|\[::1\])$/;
/** After a reload, the browser may take a moment to free the lock of the old page. */
const OLD_PAGE_MS = 3000;

/** @type {Promise<number> | undefined} */
let ownNumber;

/**
 * What this tab adds to a key in `localStorage`. The first tab adds nothing, and nor does a deployed
 * page or a program that has a storage of its own.
 * @param {import("./storage.js").Store | null} [storage]
 */
export async function tabSuffix(storage) {
  const isDeveloped = globalThis.document && LOOPBACK.test(globalThis.location?.hostname);
  if (storage !== undefined || !isDeveloped) return "";
  // Locks may be absent or forbidden, and then tabs cannot be told apart.
  const number = await (ownNumber ??= takeNumber().catch(() => 1));
  return number === 1 ? "" : ` tab ${number}`;
}

/** Takes the number that the tab had before a reload, or else the lowest that is free. */
async function takeNumber() {
  const slot = claimSlot("tab");
  let number = Number(slot.token);
  if (!number || !(await regain(number))) {
    number = 1;
    while (!(await hold(number, { ifAvailable: true }))) number++;
  }
  slot.save(String(number));
  return number;
}

/** Fails if another tab has taken the number meanwhile. @param {number} number */
function regain(number) {
  const stop = new AbortController();
  setTimeout(() => stop.abort(), OLD_PAGE_MS);
  // The time can also run out because this page was busy, so the lock gets a last try.
  return hold(number, { signal: stop.signal }).catch(() => hold(number, { ifAvailable: true }));
}

/**
 * Resolves to whether this page has the number's lock, which it never gives up.
 * @param {number} number @param {LockOptions} options @returns {Promise<boolean>}
 */
function hold(number, options) {
  return new Promise((resolve, reject) => {
    /** @param {Lock | null} lock */
    const keep = (lock) => (resolve(Boolean(lock)), lock && new Promise(() => {}));
    navigator.locks.request(`roomlet:tab:${number}`, options, keep).catch(reject);
  });
}
