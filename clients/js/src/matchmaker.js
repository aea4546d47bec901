import { emit } from "./emitter.js";
import { RoomletError, errorFrom } from "./error.js";
import { Party } from "./party.js";
import { PASSING, Patience, pause } from "./retry.js";
import { randomId } from "./storage.js";

/** @import { Room } from "./room.js" */
/** @import { Router } from "./router.js" */
/** @import { Wait } from "./types.js" */

/**
 * @typedef {object} OwnWait One that this client began.
 * @property {{ waitId: string }} request
 * @property {boolean} isMatched
 * @property {boolean} [isLeft] Whether the game left the queue after that.
 * @property {(room: Room) => void} resolve
 * @property {(error: unknown) => void} reject
 */

/** How long the hub holds a request for the status. */
const HOLD_MS = 15_000;
/** How long a hub may be away before a wait fails. */
const OUTAGE_MS = 30_000;
const RETRY_MS = 500;
/** The match was called off before this player got there, so the wait goes on. */
const ROOM_GONE = ["room_not_found", "room_closed"];

const cancelledError = () => new RoomletError("queue_cancelled", "You left the queue.");

/** A player's party and wait. While there is either, it keeps asking the hub for the status. */
export class Matchmaker {
  /** @type {Party | null} */
  party = null;
  /** @type {Wait | null} */
  wait = null;
  #router;
  #signal;
  /** @type {OwnWait | null} */
  #own = null;
  /** What the last status had. */
  #known = { stamp: "", summons: "", party: "", wait: "" };
  /** @type {Promise<unknown>} The last request that changes the status. They take turns. */
  #turn = Promise.resolve();
  /** @type {Promise<unknown>} Summonses are obeyed in order. */
  #obeying = Promise.resolve();
  #isWatching = false;

  /** @param {Router} router @param {AbortSignal} signal */
  constructor(router, signal) {
    this.#router = router;
    this.#signal = signal;
  }

  /** @param {string} path @param {object} [fields] */
  async askForParty(path, fields) {
    await this.#change(path, fields);
    return this.party;
  }

  /** @param {object} wish @returns {Promise<Room>} */
  queue(wish) {
    return new Promise((resolve, reject) => {
      if (this.#own) throw new RoomletError("entering", "You are in a queue. Leave it first.");
      const request = { ...wish, waitId: randomId() };
      this.#join((this.#own = { request, isMatched: false, resolve, reject }));
    });
  }

  async leaveQueue() {
    // The game may queue again as soon as it is told, and that request must come after this one.
    const leaving = this.#change("/queue/leave");
    if (this.#own?.isMatched) this.#own.isLeft = true;
    else this.#fail(this.#own, cancelledError());
    await leaving;
  }

  /** Has the party follow, if you lead one. @param {Room} room @param {string} [password] */
  async lead({ code, isSpectator }, password) {
    if (this.party?.isLeader && !isSpectator) await this.#change("/party/lead", { code, password });
  }

  /** @param {RoomletError} cause @param {boolean} mayLeave Not if another device has the account. */
  close(cause, mayLeave) {
    const path = this.party ? "/party/leave" : this.#own && "/queue/leave";
    if (path && mayLeave) this.#router.ask(path, {}).catch(() => {});
    this.#forget(cause);
  }

  /** @param {unknown} cause */
  #forget(cause) {
    this.#fail(this.#own, cause);
    this.#setWait(null);
    this.#setParty(null);
  }

  /** @param {OwnWait | null} own @param {unknown} error */
  #fail(own, error) {
    this.#end(own);
    own?.reject(error);
  }

  /** With no party, nothing asks for the status after this. @param {OwnWait | null} own */
  #end(own) {
    if (this.#own !== own) return;
    this.#own = null;
    if (!this.party) this.#setWait(null);
  }

  /** The hub takes the same request twice as once. @param {OwnWait} own */
  async #join(own) {
    const patience = new Patience(OUTAGE_MS, this.#signal);
    try {
      while (this.#own === own) {
        const error = await this.#change("/queue/join", own.request).catch((error) => error);
        if (!error) return;
        if (!PASSING.includes(error.code)) throw error;
        await patience.wait(error);
      }
    } catch (error) {
      this.#fail(own, error);
    }
  }

  /** @param {string} path @param {any} [fields] */
  #change(path, fields = {}) {
    const done = this.#turn.then(async () => {
      this.#apply(await this.#router.ask(path, fields, this.#signal), fields.waitId);
      void this.#watch();
    });
    this.#turn = done.catch(() => {});
    return done;
  }

  async #watch() {
    if (this.#isWatching) return;
    this.#isWatching = true;
    let failingSince = Infinity;
    while (this.party || this.#own) {
      const turn = this.#turn;
      await turn;
      if (turn !== this.#turn) continue;
      const fields = { stamp: this.#known.stamp, waitId: this.#own?.request.waitId };
      try {
        const status = await this.#router.ask("/matchmaking/status", fields, this.#signal, HOLD_MS);
        // The answer to a change that began meanwhile may be newer.
        if (turn === this.#turn) this.#apply(status, fields.waitId);
        failingSince = Infinity;
      } catch (/** @type {any} */ error) {
        failingSince = Math.min(failingSince, performance.now());
        if (!PASSING.includes(error.code)) this.#forget(error);
        else if (performance.now() > failingSince + OUTAGE_MS) {
          this.#fail(this.#own, error);
          this.#setWait(null);
        }
        // With no stamp the hub answers at once, which shows that it is back.
        this.#known.stamp = "";
        await pause(RETRY_MS, this.#signal).catch(() => {});
      }
    }
    this.#isWatching = false;
  }

  /** @param {any} status @param {string} [waitId] The one that the request had. */
  #apply({ stamp, party, wait, waitError, summons }, waitId) {
    if (this.#signal.aborted) return;
    const own = this.#own;
    this.#known.stamp = stamp;
    this.#setParty(party);
    // Any other wait is that of another device, and nothing here would hear of its end.
    this.#setWait(this.party || (wait && wait.id === this.#own?.request.waitId) ? wait : null);
    if (summons && summons.id !== this.#known.summons) {
      this.#known.summons = summons.id;
      const isOwn = own !== null && summons.waitId === own.request.waitId;
      if (isOwn) own.isMatched = true;
      this.#obeying = this.#obeying.then(() => (isOwn ? this.#go(own) : this.#obey(summons)));
    }
    if (!own || own.isMatched || own.request.waitId !== waitId) return;
    if (waitError) this.#fail(own, errorFrom(waitError));
    else if (wait?.id !== waitId) void this.#join(own);
  }

  /** @param {OwnWait} own */
  async #go(own) {
    try {
      const room = await this.#router.enter("follow", { teleport: true });
      this.#end(own);
      own.resolve(room);
    } catch (/** @type {any} */ error) {
      if (own.isLeft) return this.#fail(own, cancelledError());
      if (!ROOM_GONE.includes(error.code)) return this.#fail(own, error);
      Object.assign(own, { request: { ...own.request, waitId: randomId() }, isMatched: false });
      void this.#join(own);
    }
  }

  /** @param {{ cause: string, code: string }} summons */
  async #obey({ cause, code }) {
    const { room } = this.#router;
    if (cause === "recall") {
      if (room?.code !== code) return;
      await room.leave().catch(() => {});
      const refusal = new RoomletError("refused", "The room refused a member of the party.");
      this.#router.notify("followFailed", refusal);
    } else if (room?.code !== code && this.party) {
      try {
        this.#router.notify("teleported", await this.#router.enter("follow", { teleport: true }));
      } catch (/** @type {any} */ error) {
        // The server that moved the leader may have moved this member too.
        if (this.#signal.aborted || this.#router.room?.code === code) return;
        if (cause === "queue" && ROOM_GONE.includes(error.code)) return;
        this.#router.notify("followFailed", error);
        if (error.code === "logged_in_elsewhere") return;
        await this.#change("/party/recall", { code }).catch(() => {});
      }
    }
  }

  /** @param {any} report */
  #setParty(report) {
    const [old, text] = [this.party, JSON.stringify(report)];
    if (text === this.#known.party) return;
    this.#known.party = text;
    const isSame = old !== null && old.code === report?.code;
    this.party = isSame ? old : report && this.#newParty();
    const isLeader = report?.leader === this.#router.account;
    if (this.party) Object.assign(this.party, report, { isLeader });
    if (old) emit(old, isSame ? "changed" : "left");
  }

  /** @returns {Party} */
  #newParty() {
    const party = new Party(async (account) => {
      if (this.party === party) await this.#change("/party/leave", { account });
    });
    return party;
  }

  /** @param {any} report */
  #setWait(report) {
    const text = report ? `${report.id} ${report.waiting}` : "";
    if (text === this.#known.wait) return;
    this.#known.wait = text;
    const since = performance.now() - report?.waitedMs;
    this.wait = report && {
      queue: report.queue,
      waiting: report.waiting,
      get waitedMs() {
        return Math.round(performance.now() - since);
      },
    };
    this.#router.notify("waitChanged", this.wait);
  }
}
