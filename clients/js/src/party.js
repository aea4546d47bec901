import { Emitter } from "./emitter.js";

/** @import { PartyMember } from "./types.js" */

/** Players who go to rooms together. @extends {Emitter<{ changed: [], left: [] }>} */
export class Party extends Emitter {
  /** What a friend types to join. @readonly */
  code = "";
  /** The leader's account. @readonly */
  leader = "";
  /** Whether that is you. @readonly */
  isLeader = false;
  /** In the order in which they joined. @readonly @type {readonly PartyMember[]} */
  members = [];
  #remove;

  /** Use `createParty` or `joinParty`. @param {(account?: string) => Promise<unknown>} remove */
  constructor(remove) {
    super("changed left");
    this.#remove = remove;
  }

  /** Leaves the party. You stay in your room. */
  async leave() {
    await this.#remove();
  }

  /** Takes a member out, if you lead. @param {string} account */
  async remove(account) {
    await this.#remove(String(account));
  }
}
