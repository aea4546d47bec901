import { DATAGRAM_FRAMES_BYTES, DATAGRAM_HEADER_BYTES } from "./path.js";
import { CONTROL, DELETE, STATE, UNRELIABLE, isMove, isPrivate, stateId } from "./wire.js";

/** @typedef {Uint8Array<ArrayBuffer>} Encoded */

/** Above the interval of a key that moves at 10 Hz, which then needs no repeats. */
const [QUIET_MS, QUIET_CHECK_MS] = [200, 50];
/** More at once could overflow the browser's queue, so a larger step takes the stream. */
const STEP_BYTES = 32 << 10;

/**
 * What goes in datagrams: gathered for a step, which ends when the game's code returns, and for State
 * kept until it is repeated on the stream, since a datagram can be lost.
 */
export class DatagramQueue {
  #path;
  #outbox;
  #stream;
  /** @type {Map<unknown, Encoded>} State by its id, and each event by itself. */
  #step = new Map();
  #stepBytes = 0;
  #stepHasBegun = false;
  /** The relay ignores a datagram that overtakes the stream, so a step that has used that keeps to it. */
  #stepIsStreamed = false;
  /** @type {Map<number, { frame: Encoded, at: number }>} The oldest write is first. */
  #owed = new Map();
  /** @type {any} */
  #timer = null;

  /**
   * @param {import("./path.js").Path} path @param {import("./outbox.js").Outbox} outbox
   * @param {{ flush(): void, send(event: Encoded): void }} stream
   */
  constructor(path, outbox, stream) {
    this.#path = path;
    this.#outbox = outbox;
    this.#stream = stream;
  }

  /**
   * Returns whether it takes the frame. If not, what the frame must follow is now on the stream.
   * @param {Encoded} frame
   */
  offer(frame) {
    const [kind] = frame;
    const id = kind === STATE || kind === DELETE ? stateId(frame) : null;
    if (id === null && kind !== CONTROL && kind !== UNRELIABLE) return false;
    if (!this.#stepHasBegun) queueMicrotask(() => this.#endStep());
    this.#stepHasBegun = true;
    if (this.#suits(frame) && this.#outbox.admit(frame, DATAGRAM_HEADER_BYTES)) {
      this.#add(frame, id);
      return true;
    }
    // A request may leave the room, or give it away.
    if (kind === CONTROL) this.moveToStream();
    else this.#streamStep((old) => stateId(old) === id || (isMove(old) && isMove(frame)));
    return false;
  }

  /** Sends what has been gathered. @param {(frame: Encoded) => Encoded} asSent */
  flush(asSent = (frame) => frame) {
    if (this.#step.size) this.#path.send([...this.#step.values()].map(asSent));
    this.#step.clear();
  }

  /** Leaves nothing that could still be lost. */
  moveToStream() {
    this.#streamStep(() => true);
  }

  /** Drops all that was for a room that has been left. */
  clear() {
    this.#outbox.totals.messagesDropped += this.#step.size;
    this.#step.clear();
    this.#owed.clear();
  }

  /** @param {Encoded} frame */
  #suits(frame) {
    const old = frame[0] === STATE && this.#owed.get(stateId(frame))?.frame;
    // A write with no position must not take the place of a move.
    if (old && isMove(old) && !isMove(frame)) return false;
    const mayBeLost = frame[0] === STATE ? !isPrivate(STATE, frame[1]) : frame[0] === UNRELIABLE;
    const fits = frame.length <= DATAGRAM_FRAMES_BYTES && this.#stepBytes < STEP_BYTES;
    const wouldPass = this.#stepIsStreamed || this.#outbox.hasWaiting;
    // A hidden tab's timers are too slow to repeat State in time.
    return mayBeLost && fits && !wouldPass && this.#path.works && !globalThis.document?.hidden;
  }

  /** @param {Encoded} frame @param {number | null} id */
  #add(frame, id) {
    this.#stepBytes += frame.length;
    if (this.#step.delete(id)) this.#outbox.totals.messagesDropped++;
    this.#step.set(id ?? frame, frame);
    if (id === null) return;
    this.#owed.delete(id);
    this.#owed.set(id, { frame, at: performance.now() });
    this.#timer ??= setInterval(() => this.#repeatQuiet(), QUIET_CHECK_MS);
  }

  #endStep() {
    this.flush();
    this.#stepBytes = 0;
    this.#stepHasBegun = this.#stepIsStreamed = false;
  }

  /** @param {(frame: Encoded) => boolean} isDue Which State of earlier steps goes too. */
  #streamStep(isDue) {
    this.#stepIsStreamed = this.#stepHasBegun;
    this.#repeat((frame) => this.#step.has(stateId(frame)) || isDue(frame));
    const events = [...this.#step.values()].filter(([kind]) => kind === UNRELIABLE);
    this.#step.clear();
    if (events.length) this.#stream.flush();
    for (const event of events) this.#stream.send(event);
  }

  #repeatQuiet() {
    const quietSince = performance.now() - QUIET_MS;
    this.#repeat((_frame, at) => at <= quietSince);
    this.#stream.flush();
    if (this.#owed.size) return;
    clearInterval(this.#timer);
    this.#timer = null;
  }

  /** Hands State to the outbox. @param {(frame: Encoded, at: number) => boolean} isDue */
  #repeat(isDue) {
    // A player is where the last move put them, so moves are repeated together, in order.
    const movesAreDue = [...this.#owed.values()].some(
      ({ frame, at }) => isMove(frame) && isDue(frame, at),
    );
    for (const [id, { frame, at }] of this.#owed) {
      if (!isDue(frame, at) && !(movesAreDue && isMove(frame))) continue;
      this.#owed.delete(id);
      // The game has been told that this write was taken, so a full queue cannot refuse it.
      this.#outbox.add(frame, id, Infinity);
    }
  }
}
