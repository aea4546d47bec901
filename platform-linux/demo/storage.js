// What outlives a reload. A browser that blocks site data throws, and then only this page has it.

const kept = new Map();

/** @type {(key: string, value: string) => void} */
export function remember(key, value) {
  try {
    sessionStorage.setItem(key, value);
  } catch {
    kept.set(key, value);
  }
}

/** @type {(key: string) => string | null | undefined} */
export function recall(key) {
  try {
    return kept.get(key) ?? sessionStorage.getItem(key);
  } catch {
    return null;
  }
}
