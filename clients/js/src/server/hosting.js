import { connectRelay } from "../connect.js";
import { errorHandlers } from "../emitter.js";
import { RoomletError } from "../error.js";
import { isolated } from "./isolation.js";
import { Match } from "./match.js";
import { tickRateOf } from "./options.js";

/** @import { Mode, Settings } from "./options.js" */

/** Runs one match, on a connection of its own, from its opening to its end. */
export class Hosting {
  /** @type {Match | null} */
  match = null;
  /** @type {import("../connection.js").Connection | null} */
  #connection = null;
  #stopping;
  #report;
  #isClosed = false;

  /**
   * @param {string} url @param {AbortSignal} stopping
   * @param {(error: unknown, match: Match | null) => void} report
   */
  constructor(url, stopping, report) {
    this.#stopping = stopping;
    this.url = url;
    this.#report = report;
  }

  /**
   * Resolves when the match is over. It rejects if the match could not be entered.
   * @param {Settings["hello"]} hello @param {string} code @param {Mode} mode
   */
  run(hello, code, mode) {
    return isolated(this.#fail, () => this.#run(hello, code, mode).finally(() => this.close()));
  }

  close() {
    this.#isClosed = true;
    this.#connection?.close();
  }

  /** @param {Settings["hello"]} hello @param {string} code @param {Mode} mode */
  async #run(hello, code, mode) {
    const { connection } = await connectRelay(this.url, hello);
    this.#connection = connection;
    if (this.#isClosed) return;
    /** @type {(isOpen: boolean) => void} */
    let finishOpening = () => {};
    /** @type {Promise<boolean>} */
    const opened = new Promise((resolve) => (finishOpening = resolve));
    const [stopping, fail, abort] = [this.#stopping, this.#fail, this.#abort];
    const context = { connection, opened, stopping, tickRate: tickRateOf(mode), fail, abort };
    connection.makeRoom = (mirror) => new Match(mirror, context);
    const match = /** @type {Match} */ (await connection.enter("op_host_match", { code }));
    this.match = match;
    errorHandlers.set(match, this.#fail);
    const left = new Promise((resolve) => match.on("left", resolve));
    const open = async () => mode.open(match);
    open().then(
      () => finishOpening(true),
      (error) => (this.#fail(error), this.#abort(), finishOpening(false)),
    );
    // A match that can be joined for ever would keep its server from stopping.
    const hide = () => {
      if (stopping.aborted && match.status === "started")
        match.update({ private: true }).catch(fail);
    };
    match.onStopping(hide);
    match.on("started", hide);
    await left;
  }

  /** Only the game's own exceptions end a match, since a player can often cause a refusal. @param {unknown} error */
  #fail = (error) => {
    const isRoomlets = error instanceof RoomletError;
    // Work that was under way when the match ended is bound to fail.
    if (isRoomlets && !this.match?.active && GONE.includes(error.code)) return;
    this.#report(error, this.match);
    if (!isRoomlets) this.#abort();
  };

  #abort = () => {
    if (this.match?.active) this.#connection?.request("end", { failed: true }).catch(() => {});
  };
}

const GONE = ["not_in_room", "closed", "quit", "expired"];
