// Makes a good link behave like a bad one, so that a maker sees lag and resumes on localhost.

import { only } from "./checks.js";
import { RoomletError } from "./error.js";

/** @import { Network } from "./network.js" */
/** @import { BadLink } from "./types.js" */

const DEFAULTS = { delayMs: 0, jitterMs: 0, loss: 0, cutEveryMs: 0, cutMs: 2000 };
/** A day, which keeps every sum of these times within what a timer can wait. */
const MAX_MS = 86_400_000;
/** Linux's TCP waits at least this long before it sends a lost packet again. */
const MIN_RETRANSMIT_MS = 200;
let hasWarned = false;

/** @param {Network} network @param {BadLink} options @returns {Network} */
export function withBadLink(network, options) {
  const conditions = new Conditions(read(options));
  if (!hasWarned) console.warn("roomlet: badLink is on. Remove it before you ship the game.");
  hasWarned = true;
  return {
    dial: badDial(network, conditions),
    openDatagrams: badDatagrams(network, conditions),
  };
}

/** @param {BadLink} options */
function read(options) {
  if (typeof options !== "object") {
    const message = '"badLink" needs an object, such as { delayMs: 100 }.';
    throw new RoomletError("bad_field", message, "badLink");
  }
  const settings = { ...DEFAULTS };
  for (const [field, value] of Object.entries(only(options, Object.keys(DEFAULTS).join(" ")))) {
    if (value === undefined) continue;
    const max = field === "loss" ? 1 : MAX_MS;
    if (typeof value !== "number" || !(value >= 0 && value <= max)) {
      const message = `"${field}" of badLink needs a number from 0 to ${max}.`;
      throw new RoomletError("bad_field", message, field);
    }
    Object.assign(settings, { [field]: value });
  }
  return settings;
}

/** Decides what happens to each packet, and when the link is cut. All of a client's sockets share it. */
class Conditions {
  #settings;
  #cutAt = -Infinity;

  /** @param {typeof DEFAULTS} settings */
  constructor(settings) {
    this.#settings = settings;
  }

  get retransmitMs() {
    return Math.max(MIN_RETRANSMIT_MS, 2 * this.#settings.delayMs + this.#settings.jitterMs);
  }

  rollDelayMs() {
    return this.#settings.delayMs + Math.random() * this.#settings.jitterMs;
  }

  rollLoss() {
    return Math.random() < this.#settings.loss;
  }

  /**
   * It is 0 during a cut, and `null` if there are none. The time up counts from the first dial after
   * a cut, so that the pauses between tries cannot miss it.
   */
  msUntilCut() {
    const { cutEveryMs, cutMs } = this.#settings;
    if (!cutEveryMs) return null;
    const now = performance.now();
    if (now >= this.#cutAt + cutMs) this.#cutAt = now + cutEveryMs;
    return Math.max(0, this.#cutAt - now);
  }
}

/** One direction of a stream. A lost piece comes late, and holds up all that is behind it. */
class Lane {
  #conditions;
  /** @type {(() => void)[] | null} */
  #arrivals = [];
  #lastDueAt = 0;

  /** @param {Conditions} conditions */
  constructor(conditions) {
    this.#conditions = conditions;
  }

  /** @param {() => void} arrive */
  carry(arrive) {
    if (!this.#arrivals) return;
    const [conditions, now] = [this.#conditions, performance.now()];
    const delayMs =
      conditions.rollDelayMs() + (conditions.rollLoss() ? conditions.retransmitMs : 0);
    this.#lastDueAt = Math.max(this.#lastDueAt, now + delayMs);
    this.#arrivals.push(arrive);
    // Timers that are due together can fire in any order, so each takes the oldest piece.
    setTimeout(() => this.#arrivals?.shift()?.(), Math.ceil(this.#lastDueAt - now));
  }

  /** Loses what is on its way, and all that follows. */
  stop() {
    this.#arrivals = null;
  }
}

/** @param {Network} network @param {Conditions} conditions @returns {Network["dial"]} */
const badDial = (network, conditions) => (url, on) => {
  const [up, down] = [new Lane(conditions), new Lane(conditions)];
  const stopSending = () => (clearTimeout(cutTimer), up.stop());
  /** @param {string} reason */
  const end = (reason) => {
    stopSending();
    down.stop();
    socket?.close();
    on.close(reason);
  };
  /** @type {import("./socket.js").Handlers} */
  const delayed = {
    open: () => down.carry(on.open),
    data: (chunk) => down.carry(() => on.data(chunk)),
    close: (reason) => (stopSending(), down.carry(() => end(reason))),
  };
  const upMs = conditions.msUntilCut();
  const socket = upMs === 0 ? null : network.dial(url, delayed);
  const cutTimer = upMs === null ? undefined : setTimeout(() => end("cut by badLink"), upMs);
  return {
    send: (bytes) => up.carry(() => socket?.send(bytes)),
    // What was sent before still arrives.
    close: () => (down.stop(), up.carry(() => end("closed"))),
    get bufferedAmount() {
      return socket?.bufferedAmount ?? 0;
    },
  };
};

/**
 * Datagrams need no cuts of their own, since they are closed with their socket.
 * @param {Network} network @param {Conditions} conditions @returns {Network["openDatagrams"]}
 */
const badDatagrams = (network, conditions) => (url, offer, on) => {
  let isOpen = true;
  /** @param {() => void} arrive */
  const carry = (arrive) => {
    if (!conditions.rollLoss()) setTimeout(() => isOpen && arrive(), conditions.rollDelayMs());
  };
  const datagrams = network.openDatagrams(url, offer, {
    ...on,
    data: (datagram) => carry(() => on.data(datagram)),
  });
  return {
    send: (datagram) => carry(() => datagrams.send(datagram)),
    probe: (datagram) => carry(() => datagrams.probe(datagram)),
    close: () => ((isOpen = false), datagrams.close()),
    get isReady() {
      return datagrams.isReady;
    },
  };
};
