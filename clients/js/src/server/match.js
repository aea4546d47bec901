import { setImmediate, setTimeout } from "node:timers/promises";
import { normal, only } from "../checks.js";
import { RoomletError } from "../error.js";
import { Room } from "../room.js";
import { RESULT } from "../wire.js";
import { Answers } from "./answers.js";
import { withFixedStep } from "./fixed-step.js";
import { Refusal, shortened } from "./refusal.js";

/** @import { Mirror } from "../mirror.js" */
/** @import { Listing, Player, Properties } from "../types.js" */

/**
 * @typedef {Pick<Player, "name" | "account" | "accountName" | "properties"> &
 *   { spectator: boolean }} Applicant Someone who wants to enter. The relay vouches for `account`
 *   and `accountName`, and the player chose `name` and `properties`.
 * @typedef {object} Context What a match gets from its server.
 * @property {import("../connection.js").Connection} connection
 * @property {number} tickRate
 * @property {Promise<boolean>} opened Whether the mode's `open` has finished well.
 * @property {AbortSignal} stopping
 * @property {(error: unknown) => void} fail Reports an error, and ends the match if it is the game's own.
 * @property {() => void} abort Ends the match as failed.
 */

/** How long the end of a match waits for the answers that are being worked out. */
const LAST_ANSWERS_MS = 2000;

/** A match, as its server has it: a Room that it hosts, and decides about. */
export class Match extends Room {
  #mirror;
  #context;
  #answers;
  /** @type {(applicant: Applicant) => unknown} */
  #judge = () => true;
  /** @type {Set<Promise<unknown>>} */
  #moves = new Set();

  /** `serve` makes it. @param {Mirror} mirror @param {Context} context */
  constructor(mirror, context) {
    super(mirror);
    this.#mirror = mirror;
    this.#context = context;
    this.#answers = new Answers(mirror, context.fail);
    mirror.onApplicant = (notice) => void this.#decide(notice).catch(context.fail);
    mirror.onRequest = (frame) => this.#answers.take(frame);
    mirror.fallbackTickRate = context.tickRate;
  }

  /**
   * Decides who enters. To refuse, return the reason or `false`. By default all are admitted.
   * @param {(applicant: Applicant) => string | boolean | void | Promise<string | boolean | void>} judge
   */
  onApplicant(judge) {
    this.#judge = judge;
  }

  /**
   * Answers a player's `room.request(name, data)` with what `handler` returns, or the Refusal that
   * it throws. `data` is an object, but a cheater can put anything in it.
   * @param {string} name @param {(data: Record<string, unknown>, player: Player) => unknown} handler
   */
  onRequest(name, handler) {
    this.#answers.handlers.set(name, handler);
  }

  /**
   * Calls `listener` at the mode's `tickRate` until the match ends, with the length of a tick, a
   * count from 1, and the number that the players have for the tick. It runs just after what the
   * players sent in that tick has arrived, and an input that is delayed is there for the next. Late
   * ticks are made up at once, unless they are over 250 ms late. What it sends leaves in one write.
   * @param {(seconds: number, count: number, number: number) => unknown} listener
   */
  onTick(listener) {
    const { tickRate, fail } = this.#context;
    let count = 0;
    /** @param {number} number */
    const step = async (number) =>
      this.#answers.isClosed || listener(1 / tickRate, ++count, number);
    const onTick = withFixedStep(tickRate, (number) => void step(number).catch(fail));
    this.on("tick", onTick);
  }

  /**
   * Calls `listener` when the server is asked to stop. A match that never ends by itself, such as a
   * queue, should end then.
   * @param {() => unknown} listener
   */
  onStopping(listener) {
    const { stopping, fail } = this.#context;
    const call = () =>
      void Promise.resolve()
        .then(() => this.active && listener())
        .catch(fail);
    if (stopping.aborted) return call();
    stopping.addEventListener("abort", call);
    this.on("left", () => stopping.removeEventListener("abort", call));
  }

  /**
   * Keeps a seat for each of up to 128 accounts, in place of any that were kept before. They join by
   * code, even if the match is locked or has started.
   * @param {string[]} accounts @param {{ holdMs?: number }} [options] 30,000 by default.
   */
  async reserve(accounts, options) {
    await this.#ask("reserve", { ...only(options, "holdMs"), accounts });
  }

  /**
   * Opens an empty match on this match's relay, to move players to.
   * @param {string} mode @param {{ private?: boolean, properties?: Properties }} [options]
   *   It is private by default.
   * @returns {Promise<Listing>}
   */
  async openMatch(mode, options) {
    const fields = { private: true, ...only(options, "private properties"), mode };
    if (!mode) throw new RoomletError("bad_field", "Name the new match's mode.", "mode");
    return (await this.#ask("op_open", fields)).rooms[0];
  }

  /**
   * Moves a player to another room of this relay. If that room refuses, this rejects and the player stays.
   * @param {number} id @param {{ code: string } | { name: string }} to
   */
  async move(id, to) {
    const { code, name } = /** @type {any} */ (to ?? {});
    if (!code && !name)
      throw new RoomletError("bad_field", '"to" must be { code } or { name }.', "to");
    const where = code ? { code } : { name: normal(name) };
    const moved = this.#ask("move", { ...where, player: id });
    this.#moves.add(moved);
    await moved.finally(() => this.#moves.delete(moved));
  }

  /**
   * Ends the match. Each player and spectator gets `ended` with the result, and then `left`.
   * It takes no more requests, and first waits up to 2 s for the handlers that are running.
   * @param {unknown} [result] Any JSON.
   */
  end(result = null) {
    if (this.#answers.isClosed) return;
    const copy = JSON.parse(JSON.stringify(result));
    this.#answers.isClosed = true;
    this.#end(copy).catch((error) => (this.#context.fail(error), this.#context.abort()));
  }

  /** @param {unknown} result */
  async #end(result) {
    // The request that ends a match is answered first, and players who are being moved get there.
    await setImmediate();
    const answered = Promise.all(this.#answers.running);
    await Promise.race([answered, setTimeout(LAST_ANSWERS_MS, null, { ref: false })]);
    await Promise.allSettled(this.#moves);
    if (!this.active) return;
    this.#mirror.matchChannel.send(RESULT, { result });
    Object.assign(this, { result });
    await this.#ask("end").catch(() => {});
  }

  /** @param {any} notice */
  async #decide({ id, name, properties, account = null, accountName = null, spectator = false }) {
    if (!(await this.#context.opened)) return;
    let verdict;
    try {
      verdict = await this.#judge({ name, properties, account, accountName, spectator });
    } catch (error) {
      if (!(error instanceof Refusal)) this.#context.fail(error);
      verdict = error instanceof Refusal ? error.message : "The server could not decide.";
    }
    if (this.#answers.isClosed) return;
    const reason = typeof verdict === "string" ? shortened(verdict) : undefined;
    const type = reason !== undefined || verdict === false ? "refuse" : "admit";
    // This fails only if the applicant has gone, or has been told why itself.
    await this.#ask(type, { applicant: id, reason }).catch(() => {});
  }

  /** @param {string} type @param {object} [fields] */
  #ask(type, fields) {
    return this.#context.connection.request(type, fields, { ofRoom: true });
  }
}
