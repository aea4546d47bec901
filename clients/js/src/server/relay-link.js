import { connectRelay } from "../connect.js";
import { RoomletError } from "../error.js";
import { tickRateOf } from "./options.js";

/** @import { Connection } from "../connection.js" */
/** @import { Settings } from "./options.js" */
/** @typedef {{ number: number, code: string, mode: string }} Assignment A match that a relay has opened. */

/** A server's connection to one relay, on which it offers its modes and is given matches. */
export class RelayLink {
  /** @type {Connection | null} */
  #connection = null;
  #onMatch;
  #capacity = { maxMatches: 0, otherMatches: 0 };
  #isClosed = false;

  /** @param {string} url @param {(assignment: Assignment) => void} onMatch */
  constructor(url, onMatch) {
    this.url = url;
    this.#onMatch = onMatch;
  }

  get isClosed() {
    return this.#isClosed;
  }

  /** @param {Settings} settings */
  async open({ hello, modes }) {
    try {
      const { connection, client } = await connectRelay(this.url, hello);
      if (this.#isClosed) return connection.close();
      client.on("closed", () => (this.#isClosed = true));
      connection.onNotice = (notice) => notice.type === "op_match" && this.#onMatch(notice);
      this.#connection = connection;
      for (const [mode, options] of modes)
        await connection.request("op_serve", { ...options, mode, tickRate: tickRateOf(options) });
      await connection.request("op_capacity", this.#capacity);
    } catch (/** @type {any} */ error) {
      this.close();
      const message = EXPLANATIONS.get(error.code);
      throw message ? new RoomletError(error.code, message) : error;
    }
  }

  /** @param {number} maxMatches @param {number} otherMatches Those that it runs on other relays. */
  setCapacity(maxMatches, otherMatches) {
    const last = this.#capacity;
    const isSame = last.maxMatches === maxMatches && last.otherMatches === otherMatches;
    if (isSame || this.#isClosed) return;
    this.#capacity = { maxMatches, otherMatches };
    this.#tell("op_capacity", this.#capacity);
  }

  /** Closes a match that the server will not run. Its players ask again. @param {Assignment} match */
  decline({ number }) {
    this.#tell("op_close", { room: number, reason: "The server could not run the match." });
  }

  /** Closes once the relay has heard that it takes no more, so that no match is left unanswered. */
  retire() {
    this.#capacity = { maxMatches: 0, otherMatches: 0 };
    this.#isClosed = true;
    const told = this.#connection?.request("op_capacity", this.#capacity);
    told?.catch(() => {}).then(() => this.close());
  }

  close() {
    this.#isClosed = true;
    this.#connection?.close();
  }

  /** A failure means that the relay or the match has gone. @param {string} type @param {object} fields */
  #tell(type, fields) {
    this.#connection?.request(type, fields).catch(() => {});
  }
}

const EXPLANATIONS = new Map([
  ["not_operator", "The ticket is not an operator's, or the relay has no --ticket-key-file."],
  ["unknown_request", "This relay is too old to have modes."],
]);
