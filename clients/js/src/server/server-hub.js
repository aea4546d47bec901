import { randomUUID } from "node:crypto";
import { only, timeLimit } from "../checks.js";
import { boardQuery, callHub, nullIfAbsent, pathPart } from "../http.js";
import { PASSING, Patience } from "../retry.js";

/** @import { BoardOptions, BoardSettings, Rating, Save, SaveInfo, Standings } from "../types.js" */

/**
 * @typedef {{ mode: string, teams: number, teamSize: number, properties: Record<string, unknown[]>,
 *   ladder: string, range: number, widen: number, maxRange: number, hostMigration: boolean }} QueueSettings
 * @typedef {{ id?: string, ladder?: string, teams?: string[][], places?: number[],
 *   scores?: { board: string, account: string, score: number }[] }} Result
 * @typedef {{ ratings: { account: string, rating: number, change: number }[],
 *   unknownAccounts: string[], repeated: boolean }} Report
 * @typedef {(value: any) => unknown} Change
 */

/** Only another writer at the same moment makes a try fail. */
const TRIES = 8;
/** This is long enough for a hub to restart. */
const REPORT_MS = 30_000;

/** What a hub keeps for one game, as its server may read and write it. */
export class ServerHub {
  #address;
  #game;
  #ticket;

  /** `serve` makes it. @param {string} address @param {{ game: string, ticket: string }} hello */
  constructor(address, { game, ticket }) {
    this.#address = address;
    this.#game = game;
    this.#ticket = ticket;
  }

  /**
   * Resolves to an account's save, or `null` if it has none.
   * @param {string} account @param {string} key @returns {Promise<Save | null>}
   */
  async load(account, key) {
    return this.#read(this.#savePath(account, key));
  }

  /**
   * Replaces a save's value with `change(value)`, which gets `null` for a new save. If the save is
   * written meanwhile, `change` is called again. Players cannot write a key that starts with `@`.
   * @param {string} account @param {string} key @param {Change} change
   * @param {{ public?: boolean }} [options] By default it stays as it was.
   */
  async update(account, key, change, options) {
    return this.#update(this.#savePath(account, key), key, change, options);
  }

  /** Deletes a save, if there is one. @param {string} account @param {string} key */
  async deleteSave(account, key) {
    await this.#delete(this.#savePath(account, key));
  }

  /** As `load`, for a document of the game's. @param {string} key */
  async loadDocument(key) {
    return this.#read(this.#pathIn("documents", "key", key));
  }

  /** As `update`. @param {string} key @param {Change} change @param {{ public?: boolean }} [options] */
  async updateDocument(key, change, options) {
    return this.#update(this.#pathIn("documents", "key", key), key, change, options);
  }

  /** Deletes a document, if there is one. @param {string} key */
  async deleteDocument(key) {
    await this.#delete(this.#pathIn("documents", "key", key));
  }

  /** Makes or changes a queue. @param {string} name @param {Partial<QueueSettings>} [settings] */
  async defineQueue(name, settings = {}) {
    await this.#call("PUT", this.#pathIn("queues", "queue", name), settings);
  }

  /** Makes or changes a leaderboard. @param {string} name @param {Partial<BoardSettings>} [settings] */
  async defineBoard(name, settings = {}) {
    await this.#call("PUT", this.#pathIn("boards", "board", name), settings);
  }

  /** Reads a leaderboard. @param {string} name @param {BoardOptions} [options] @returns {Promise<Standings>} */
  async board(name, options) {
    return this.#call("GET", this.#pathIn("boards", "board", name) + boardQuery(options));
  }

  /** An account's rating. @param {string} account @param {string} ladder @returns {Promise<Rating>} */
  async rating(account, ladder) {
    const path = this.#pathIn("ratings", "ladder", ladder);
    return this.#call("GET", `/accounts/${pathPart("account", account)}${path}`);
  }

  /**
   * Counts a match's ratings and scores, once. It tries again for 30 s while the hub is away.
   * `teams` are lists of accounts, the winners first, and `places` is for a draw, as in `[1, 1]`.
   * An `id` that was counted in the last 30 days changes nothing, and gives `repeated`. By default
   * each call has a new one. `unknownAccounts` do not exist, and got nothing.
   * @param {Result} result @returns {Promise<Report>}
   */
  async report(result) {
    const given = structuredClone(only(result, "id ladder teams places scores"));
    const body = { ...given, id: given.id ?? randomUUID() };
    const patience = new Patience(REPORT_MS, new AbortController().signal);
    for (;;) {
      try {
        return await this.#call("POST", `/results/${pathPart("game", this.#game)}`, body);
      } catch (/** @type {any} */ error) {
        if (!PASSING.includes(error.code)) throw error;
        await patience.wait(error);
      }
    }
  }

  /** @param {string} path @returns {Promise<Save | null>} */
  #read(path) {
    return this.#call("GET", path).catch(nullIfAbsent);
  }

  /**
   * @param {string} path @param {string} key @param {Change} change
   * @param {{ public?: boolean }} [options] @returns {Promise<SaveInfo>}
   */
  #update(path, key, change, options) {
    const given = only(options, "public");
    return this.#writeLatest(path, async (old) => {
      const value = await change(old?.value ?? null);
      if (value === undefined)
        throw new TypeError(`The change of the save "${key}" returned nothing.`);
      const body = { public: old?.public, ...given, value };
      return this.#call("PUT", path, { ...body, version: old?.version });
    });
  }

  /** @param {string} path */
  #delete(path) {
    return this.#writeLatest(path, async (old) => {
      if (old) await this.#call("DELETE", `${path}?version=${old.version}`);
    });
  }

  /** @template T @param {string} path @param {(old: Save | null) => Promise<T>} write */
  async #writeLatest(path, write) {
    for (let tries = 1; ; tries++) {
      try {
        return await write(await this.#read(path));
      } catch (/** @type {any} */ error) {
        if (error?.code !== "version_conflict" || tries === TRIES) throw error;
      }
    }
  }

  /** @param {string} account @param {string} key */
  #savePath(account, key) {
    return `/accounts/${pathPart("account", account)}${this.#pathIn("saves", "key", key)}`;
  }

  /** @param {string} folder @param {string} field @param {string} name */
  #pathIn(folder, field, name) {
    return `/${folder}/${pathPart("game", this.#game)}/${pathPart(field, name)}`;
  }

  /** @param {string} method @param {string} path After `/v1/admin`. @param {object} [body] */
  #call(method, path, body) {
    const how = { token: this.#ticket, body, timeoutMs: timeLimit() };
    return callHub(this.#address, method, `/admin${path}`, how);
  }
}
