// The player's own figure. It moves at once, and goes back if the server says so.

import { BODY, PLACE, readPlace } from "./messages.js";

/** @import { Room } from "./roomlet/index.js" */
/** @import { Layout } from "./messages.js" */

/** A figure keeps its cell until it is outside by this fraction of a cell. */
const CELL_MARGIN = 1 / 8;

export class Walker {
  /** @type {number[] | null} It is `null` until the server has placed it. */
  at = null;
  /** @type {number[]} The middle of its view, worked out as the relay does. */
  cell = [];
  /** @type {{ from: number[], timeMs: number } | null} */
  lastPull = null;
  #room;
  #layout;
  #placing = 0;
  #hasMoved = false;

  /** @param {Room} room @param {Layout} layout @param {() => void} onPull */
  constructor(room, layout, onPull) {
    this.#room = room;
    this.#layout = layout;
    // A reload gets no event, but the relay has kept the State.
    const me = room.players.get(room.me);
    const body = me?.state.get(BODY);
    if (me?.position && body) this.#place([...me.position], body[0]);

    room.on("tick", () => this.#send());
    room.on("eventReceived", (bytes, _from, channel) => {
      if (channel !== PLACE) return;
      const { at, placing, isPulledBack } = readPlace(bytes);
      if (isPulledBack) {
        this.lastPull = { from: this.at ?? at, timeMs: performance.now() };
        onPull();
      }
      this.#place(at, placing);
    });
  }

  /** @param {number[]} step */
  move(step) {
    if (!this.at) return;
    const size = [this.#layout.width, this.#layout.height];
    this.at = this.at.map((along, axis) => Math.min(Math.max(along + step[axis], 0), size[axis]));
    this.#hasMoved ||= step.some(Boolean);
  }

  #send() {
    if (!this.at || !this.#hasMoved) return;
    this.#hasMoved = false;
    const [x, y] = this.at;
    this.#room.setState(BODY, Uint8Array.of(this.#placing), { position: [x, y] });
    this.#findCell(this.at);
  }

  /** @param {number[]} at @param {number} placing */
  #place(at, placing) {
    [this.at, this.#placing] = [at, placing];
    this.#findCell(at);
  }

  /** @param {number[]} at */
  #findCell(at) {
    this.cell = at.map((along, axis) => {
      const cells = along / Number(this.#room.cellSize);
      const isKept = Math.abs(cells - this.cell[axis] - 0.5) <= 0.5 + CELL_MARGIN;
      return isKept ? this.cell[axis] : Math.floor(cells);
    });
  }
}
