/** @type {WeakMap<object, Map<unknown, Set<Function>>>} Kept outside, so `emit` is not public. */
const listeners = new WeakMap();

/** @type {WeakMap<object, (error: unknown) => void>} Who gets what an emitter's listeners throw. */
export const errorHandlers = new WeakMap();

/** @template {Record<string, unknown[]>} Events */
export class Emitter {
  #names;
  #onListen;

  /**
   * @param {string} names Those of its events, with spaces between.
   * @param {(name: unknown) => void} [onListen] Is told of each new listener.
   */
  constructor(names, onListen) {
    this.#onListen = onListen;
    this.#names = names.split(/\s+/);
  }

  /**
   * Adds a listener, and returns a function that removes it. What it throws goes to the console.
   * @template {keyof Events} Name
   * @param {Name} name @param {(...args: Events[Name]) => void} listener
   */
  on(name, listener) {
    if (!this.#names.includes(String(name)) || typeof listener !== "function") {
      throw new TypeError(`on() needs one of ${this.#names.join(", ")}, and a function.`);
    }
    const byName = listeners.get(this) ?? new Map();
    listeners.set(this, byName.set(name, new Set(byName.get(name)).add(listener)));
    this.#onListen?.(name);
    return () => this.off(name, listener);
  }

  /**
   * Removes a listener.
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
  const report = errorHandlers.get(target) ?? reportToConsole;
  for (const listener of called) {
    try {
      const result = current()?.has(listener) && listener(...args);
      if (result instanceof Promise) result.catch(report);
    } catch (error) {
      report(error);
    }
  }
  return called.length > 0;
}

/** @param {unknown} error */
function reportToConsole(error) {
  (globalThis.reportError ?? console.error)(error);
}
