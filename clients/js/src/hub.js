import { only, timeLimit } from "./checks.js";
import { RoomletError } from "./error.js";
import { boardQuery, callHub, notAHub, nullIfAbsent, nullIfLoggedOut, pathPart } from "./http.js";
import { oneTabAtATime, shared } from "./sharing.js";
import { hubUrl } from "./socket.js";
import { keptValue } from "./storage.js";
import { tabSuffix } from "./tabs.js";

/** @import { Account, BoardOptions, Rating, Save, SaveInfo, Standings } from "./types.js" */

/** @typedef {(path: string, body: object, signal?: AbortSignal, holdMs?: number) => Promise<any>} Post */
const posts = new WeakMap();

/** The way in for the Router, which a game may not use. @param {Hub} hub @returns {Post} */
export const postTo = (hub) => posts.get(hub);

/** A player's account on a hub, and their saves in one game. */
export class Hub {
  #timeoutMs;
  #kept;
  /** @type {string | null} */
  #token = null;
  /** @type {Account | null} */
  #account = null;
  /** @type {Map<string, { version: number, turn: Promise<unknown> }>} By account and key. */
  #saves = new Map();

  /**
   * @param {string | URL} address With `http://` or `https://`.
   * @param {object} options
   * @param {string} options.game Whose saves these are.
   * @param {import("./storage.js").Store | null} [options.storage] Where the token is remembered:
   *   in a browser `localStorage` by default, and with `null` nowhere. It is forgotten on
   *   `not_logged_in`, and never for a fault of the hub or the network.
   * @param {number} [options.timeoutMs] The time that a request may take, 10,000 by default.
   */
  constructor(address, options) {
    /** The hub's URL. @readonly */
    this.address = hubUrl(address);
    const { game, storage, timeoutMs } = only(options, "game storage timeoutMs");
    pathPart("game", game);
    /** Whose saves these are. @readonly */
    this.game = String(game);
    this.#timeoutMs = timeLimit(timeoutMs);
    const key = `roomlet:token:${this.address}`;
    this.#kept = tabSuffix(storage).then((suffix) => keptValue(key + suffix, storage));
    /** @type {Post} */
    const post = (path, body, ...how) => this.#call("POST", path, body, this.#token, ...how);
    posts.set(this, post);
  }

  /** Who is logged in, or `null`. */
  get account() {
    return this.#account;
  }

  /** The login's secret, or `null`. */
  get token() {
    return this.#token;
  }

  /**
   * Logs in with the remembered token. Resolves to whether there is one that still works, and
   * rejects if the hub cannot say.
   */
  async restore() {
    const token = this.#token ?? (await this.#kept).get();
    const account =
      token && (await this.#call("GET", "/me", undefined, token).catch(nullIfLoggedOut));
    if (account) this.#use({ token, account });
    return Boolean(account);
  }

  /**
   * Logs in with the remembered token, or else as a guest. All who share a storage get the same one.
   * Only on a plain-http page, where browsers have no locks, can two tabs that the hub answers
   * within a few milliseconds each keep their own.
   * @returns {Promise<Account>}
   */
  async ensureLogin() {
    if (this.#account) return this.#account;
    const { store, key } = await this.#kept;
    const login = await shared(store ?? this, key, async () => {
      if (!(await this.restore())) {
        await oneTabAtATime(key, this.#timeoutMs, () => this.#becomeGuest());
      }
      return { token: this.#token, account: this.#account };
    });
    return this.#account ?? this.#use(login);
  }

  /** Makes a new guest on each call, and logs in. Its token replaces the remembered one. */
  async logInAsGuest() {
    return this.#logIn("/guests");
  }

  /**
   * Makes a new account, and logs in. To keep a guest's saves, use `setPassword`.
   * @param {string} name @param {string} password
   */
  async register(name, password) {
    return this.#logIn("/accounts", { name, password });
  }

  /** Logs in by name. @param {string} name @param {string} password */
  async logIn(name, password) {
    return this.#logIn("/login", { name, password });
  }

  /** Logs in with a token of your own platform, which the hub checks there. @param {string} token */
  async logInWithPlatform(token) {
    return this.#logIn("/login/platform", { token });
  }

  /** Logs in as the guest who has this code, and ends its other logins. @param {string} code */
  async logInWithRecoveryCode(code) {
    return this.#logIn("/login/recovery_code", { recoveryCode: code });
  }

  /**
   * Resolves to a code for a guest to write down. Do not store it. To replace one, give it.
   * The hub gives a code only once, so ask for it on a click. Calls at the same time get the same.
   * @param {{ recoveryCode?: string }} [options] @returns {Promise<string>}
   */
  async createRecoveryCode(options) {
    const [token, body] = [this.#token, only(options, "recoveryCode")];
    // The hub gives a code once, so it would refuse the second of two calls at once.
    const { recoveryCode } = await shared(this, JSON.stringify([token, body]), () =>
      this.#call("POST", "/me/recovery_code", body, token),
    );
    if (token === this.#token) this.#account &&= { ...this.#account, hasRecoveryCode: true };
    return recoveryCode;
  }

  /** Ends the token, and forgets it. Only a recovery code then leads back to a guest. */
  async logOut() {
    const token = this.#token ?? (await this.#kept).get();
    if (token) await this.#call("POST", "/logout", undefined, token).catch(nullIfLoggedOut);
    await this.#forget(token);
  }

  /**
   * A guest gives a `name` and any `recoveryCode`, and keeps its id and saves. Others give `oldPassword`.
   * @param {string} password
   * @param {{ name?: string, oldPassword?: string, recoveryCode?: string }} [options]
   * @returns {Promise<Account>}
   */
  async setPassword(password, options) {
    const token = this.#token;
    const body = { ...only(options, "name oldPassword recoveryCode"), password };
    const account = await this.#call("POST", "/me/password", body, token);
    if (token === this.#token) this.#account = account;
    return account;
  }

  /**
   * Deletes the account and its saves, in every game. Give whichever option the account has.
   * @param {{ password?: string, recoveryCode?: string }} [options]
   */
  async deleteAccount(options) {
    const token = this.#token;
    await this.#call("POST", "/me/delete", only(options, "password recoveryCode"), token);
    await this.#forget(token);
  }

  /**
   * Resolves to a save of yours, or a public one of another `account`, or `null` if there is none.
   * @param {string} key @param {{ account?: string }} [options] @returns {Promise<Save | null>}
   */
  async load(key, options) {
    const given = { account: this.#account?.id, ...only(options, "account") };
    if (given.account === this.#account?.id) {
      return this.#inTurn(key, (call) => call("GET").catch(nullIfAbsent));
    }
    const path = `/accounts/${pathPart("account", given.account)}${this.#savePath(key)}`;
    return this.#call("GET", path, undefined, this.#token).catch(nullIfAbsent);
  }

  /**
   * Writes a save, unless it has changed since this Hub last loaded or saved it. So load a key
   * before you first write it, and after `version_conflict` load it again and merge. Calls for one
   * key run in order. The save is private unless this write says `public: true`.
   * @param {string} key @param {unknown} value Any JSON.
   * @param {{ version?: number, public?: boolean }} [options] @returns {Promise<SaveInfo>}
   */
  async save(key, value, options) {
    const { version, ...rest } = only(options, "version public");
    // Copied now, since the game may change it while an earlier save is on its way.
    const body = { ...rest, value: copyOfJson(value) };
    return this.#inTurn(key, (call, known) => call("PUT", { ...body, version: version ?? known }));
  }

  /**
   * Deletes a save, unless it has changed since this Hub last loaded or saved it. If there is none,
   * it rejects with `save_not_found`.
   * @param {string} key @param {{ version?: number }} [options]
   */
  async deleteSave(key, options) {
    const { version } = only(options, "version");
    await this.#inTurn(key, (call, known) =>
      call("DELETE", undefined, `?version=${version ?? known}`),
    );
  }

  /** Your saves in this game, without their values. @returns {Promise<SaveInfo[]>} */
  async listSaves() {
    const path = `/saves/${pathPart("game", this.game)}`;
    return (await this.#call("GET", path, undefined, this.#token)).saves;
  }

  /** Resolves to a public document of the game's, or `null`. @param {string} key @returns {Promise<Save | null>} */
  async loadDocument(key) {
    const path = this.#pathIn("documents", "key", key);
    return this.#call("GET", path, undefined, this.#token).catch(nullIfAbsent);
  }

  /** Your rating. @param {string} ladder @returns {Promise<Rating>} */
  async rating(ladder) {
    return this.#call("GET", this.#pathIn("ratings", "ladder", ladder), undefined, this.#token);
  }

  /** Reads a leaderboard. @param {string} name @param {BoardOptions} [options] @returns {Promise<Standings>} */
  async board(name, options) {
    const path = this.#pathIn("boards", "board", name) + boardQuery(options);
    return this.#call("GET", path, undefined, this.#token);
  }

  /** For a board that has `playersWrite`. @param {string} board @param {number} score @returns {Promise<Standings>} */
  async submitScore(board, score) {
    return this.#call("POST", this.#pathIn("boards", "board", board), { score }, this.#token);
  }

  /** @param {string} folder @param {string} field @param {string} name */
  #pathIn(folder, field, name) {
    return `/${folder}/${pathPart("game", this.game)}/${pathPart(field, name)}`;
  }

  /** @param {string} key */
  #savePath(key) {
    return this.#pathIn("saves", "key", key);
  }

  /**
   * Runs a key's requests in order, as whoever is logged in now, and notes the version of each answer.
   * @param {string} key
   * @param {(call: (method: string, body?: object, query?: string) => Promise<any>,
   *   knownVersion: number) => Promise<any>} step
   */
  #inTurn(key, step) {
    const [path, token] = [this.#savePath(key), this.#token];
    const name = this.#account?.id + path;
    const save = this.#saves.get(name) ?? { version: 0, turn: Promise.resolve() };
    this.#saves.set(name, save);
    const done = save.turn.then(async () => {
      const answer = await step(
        (method, body, query = "") => this.#call(method, path + query, body, token),
        save.version,
      );
      save.version = answer?.version ?? 0;
      return answer;
    });
    save.turn = done.catch(() => {});
    return done;
  }

  async #becomeGuest() {
    if (await this.restore()) return;
    const guest = await this.#call("POST", "/guests", undefined, null);
    // A login that was remembered meanwhile wins, since it may have saves by now.
    if (await this.restore()) this.#call("POST", "/me/delete", {}, guest.token).catch(() => {});
    else await this.#adopt(guest);
  }

  /** @param {string} path @param {object} [body] */
  async #logIn(path, body) {
    return this.#adopt(await this.#call("POST", path, body, null));
  }

  /** Only a new login is remembered: an older one must not replace it. @param {any} login */
  async #adopt(login) {
    const account = this.#use(login);
    (await this.#kept).set(login.token);
    return account;
  }

  /** @param {any} login @returns {Account} */
  #use({ token, account }) {
    if (!token || !account?.id) throw notAHub(this.address, "it gave no account");
    this.#token = token;
    return (this.#account = account);
  }

  /** Spares a newer login, in this page or another. @param {string | null | undefined} token */
  async #forget(token) {
    const kept = await this.#kept;
    if (kept.get() === token) kept.set();
    if (this.#token === token) this.#token = this.#account = null;
  }

  /**
   * @param {string} method @param {string} path @param {object | undefined} body
   * @param {string | null} token @param {AbortSignal} [signal]
   */
  #call(method, path, body, token, signal, holdMs = 0) {
    const how = { token, body, signal, timeoutMs: timeLimit(this.#timeoutMs + holdMs) };
    return callHub(this.address, method, path, how).catch(async (error) => {
      if (error.code !== "not_logged_in") throw error;
      await this.#forget(token);
      // The hub's own sentence is about HTTP, and a game may show this one to its player.
      const message = "You are not logged in, or your login has ended. Log in to go on.";
      throw new RoomletError(error.code, message);
    });
  }
}

/** @param {unknown} value */
function copyOfJson(value) {
  try {
    return JSON.parse(JSON.stringify(value));
  } catch {
    throw new RoomletError("bad_field", "A save's value must be JSON.", "value");
  }
}
