/** @type {WeakMap<object, Map<unknown, Set<Function>>>} Kept outside, so `emit` is not public. */
const listeners = new WeakMap();

/** @template {Record<string, unknown[]>} Events */
export class Emitter {
  /**
   * Adds a listener, and returns a function that removes it.
   * @template {keyof Events} Name
   * @param {Name} name @param {(...args: Events[Name]) => void} listener
   */
  on(name, listener) {
    const byName = listeners.get(this) ?? new Map();
    listeners.set(this, byName.set(name, new Set(byName.get(name)).add(listener)));
    return () => this.off(name, listener);
  }

  /**
   * @template {keyof Events} Name
   * @param {Name} name @param {(...args: Events[Name]) => void} listener
   */
  off(name, listener) {
    listeners.get(this)?.get(name)?.delete(listener);
  }
}

/**
 * Returns whether anyone listened.
 * @param {object} target @param {string} name @param {unknown[]} args
 */
export function emit(target, name, ...args) {
  const current = () => listeners.get(target)?.get(name);
  const called = [...(current() ?? [])];
  for (const listener of called) {
    try {
      if (current()?.has(listener)) listener(...args);
    } catch (error) {
      (globalThis.reportError ?? console.error)(error);
    }
  }
  return called.length > 0;
}
