/** @typedef {Pick<Storage, "getItem" | "setItem" | "removeItem">} Store */

/** @type {WeakMap<Store, Set<string>>} The keys that this page's connections hold. */
const claims = new WeakMap();

/** Storage may be absent, forbidden or full. @template T @param {() => T} action */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** `crypto.randomUUID` is missing on plain-http pages. */
export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** One value that outlives the page, if it can. @param {string} key @param {Store | null} [store] */
export function keptValue(key, store = attempt(() => globalThis.document && localStorage)) {
  return {
    key,
    store,
    get: () => attempt(() => store?.getItem(key)) || undefined,
    /** @param {string} [value] */
    set: (value) =>
      void attempt(() => (value ? store?.setItem(key, value) : store?.removeItem(key))),
  };
}

/** @param {string} tabSuffix */
export function deviceId(tabSuffix) {
  const kept = keptValue(`roomlet:device${tabSuffix}`);
  const id = kept.get() ?? randomId();
  kept.set(id);
  return id;
}

/** @typedef {ReturnType<typeof claimSlot>} Slot */

/**
 * Claims the first place for a token that no live connection holds.
 * @param {string} name @param {Store | null} [store]
 */
export function claimSlot(name, store = attempt(() => globalThis.document && sessionStorage)) {
  /** @param {string} key */
  const get = (key) => keptValue(key, store ?? null).get();
  /** @param {string} key @param {string} [value] */
  const set = (key, value) => keptValue(key, store ?? null).set(value);

  const claimed = (store && claims.get(store)) ?? new Set();
  if (store) claims.set(store, claimed);
  // Frames share sessionStorage and a duplicated tab copies it, so a page marks its key as in
  // use until it unloads. A tab that the browser discarded had no chance to remove its mark.
  const page = /** @type {(Document & { wasDiscarded?: boolean }) | undefined} */ (
    globalThis.document
  );
  let key = `roomlet:${name}`;
  while (claimed.has(key) || (page && !page.wasDiscarded && get(`${key}:open`))) key += "+";
  claimed.add(key);
  const mark = () => page && set(`${key}:open`, "1");
  const unmark = () => page && set(`${key}:open`);
  mark();
  page?.defaultView?.addEventListener("pageshow", mark);
  page?.defaultView?.addEventListener("pagehide", unmark);

  let token = get(key);
  return {
    token,
    /** @param {string} [fresh] */
    save: (fresh) => set(key, (token = fresh)),
    /** @param {boolean} forget */
    release(forget) {
      if (forget && get(key) === token) set(key);
      claimed.delete(key);
      unmark();
      page?.defaultView?.removeEventListener("pageshow", mark);
      page?.defaultView?.removeEventListener("pagehide", unmark);
    },
  };
}
