// Keys and the pointer.

/** @type {Record<string, number[] | undefined>} */
const DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  KeyA: [-1, 0],
  KeyD: [1, 0],
  KeyW: [0, -1],
  KeyS: [0, 1],
};

export class Input {
  /** @type {Set<string>} */
  #keys = new Set();
  /** @type {{ x: number, y: number } | null} Where on the screen the pointer is, while it is down. */
  #pointer = null;
  #isDown = false;
  #cheat;
  /** @type {number[] | null} The place on the map that was last pointed at. */
  #goal = null;

  /** @param {HTMLElement} canvas @param {HTMLInputElement} cheat */
  constructor(canvas, cheat) {
    this.#cheat = cheat;
    addEventListener("keydown", ({ code, target, repeat }) => {
      const field = target instanceof HTMLInputElement && target.type === "text" ? target : null;
      // An empty field has no use for the arrows, so a player who has just said something can walk.
      const isTyping = field && (field.value || !code.startsWith("Arrow"));
      if (code === "Escape") field?.blur();
      if (!repeat && !isTyping) this.#keys.add(code);
    });
    addEventListener("keyup", ({ code }) => this.#keys.delete(code));
    addEventListener("blur", () => this.#keys.clear());
    // Only the first finger steers.
    canvas.onpointerdown = (event) => {
      if (!event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      [this.#pointer, this.#isDown] = [event, true];
    };
    canvas.onpointermove = (event) => event.isPrimary && this.#isDown && (this.#pointer = event);
    canvas.onlostpointercapture = (event) => event.isPrimary && (this.#isDown = false);
  }

  /** Forgets the keys and the pointer, which would carry the player back through a portal. */
  stop() {
    this.#keys.clear();
    [this.#pointer, this.#isDown, this.#goal] = [null, false, null];
  }

  get isCheating() {
    return this.#cheat.checked || this.#keys.has("ShiftLeft") || this.#keys.has("ShiftRight");
  }

  /**
   * A step of at most `reach` in the direction that the player wants.
   * @param {number[]} at @param {number} reach
   * @param {(point: { x: number, y: number }) => number[]} toMap
   */
  step(at, reach, toMap) {
    if (this.#pointer) this.#goal = toMap(this.#pointer);
    // A lifted pointer is forgotten only now, so that a tap between two frames counts.
    if (!this.#isDown) this.#pointer = null;
    const pressed = [...this.#keys]
      .map((code) => DIRECTIONS[code])
      .filter((way) => way !== undefined);
    if (pressed.length) this.#goal = null;
    const way = [0, 1].map((axis) =>
      this.#goal
        ? this.#goal[axis] - at[axis]
        : reach * pressed.reduce((sum, key) => sum + key[axis], 0),
    );
    const length = Math.hypot(...way);
    if (length > reach) return way.map((along) => (along * reach) / length);
    this.#goal = null;
    return way;
  }
}
