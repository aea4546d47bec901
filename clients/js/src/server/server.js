import { setMaxListeners } from "node:events";
import { timeLimit } from "../checks.js";
import { Emitter, emit } from "../emitter.js";
import { callHub } from "../http.js";
import { hubUrl, isHubAddress, socketUrl } from "../socket.js";
import { Hosting } from "./hosting.js";
import { readOptions } from "./options.js";
import { RelayLink } from "./relay-link.js";
import { ServerHub } from "./server-hub.js";

/** @import { Match } from "./match.js" */
/** @import { ServeOptions, Settings } from "./options.js" */
/** @import { Assignment } from "./relay-link.js" */

/**
 * @typedef {object} ServerEvents
 * @property {[error: any, match: Match | null]} error An exception in a match, or a relay that cannot
 *   be reached. With no listener, it is printed.
 * @property {[]} stopped It has been stopped, or its ticket has expired.
 */

/** How often it looks for relays that it has lost, or that a hub has gained. */
const RELINK_MS = 1000;
/** No later connection would fare better with the same ticket. */
const BAD_TICKET = /^(ticket_(expired|signature)|not_operator)$/;

/** @type {(server: Server) => Promise<void>} */
let start;

/**
 * Runs a game's matches on a relay, or on all the relays of a hub. It resolves once players can ask for them.
 * @param {string | URL} address @param {ServeOptions} options
 */
export async function serve(address, options) {
  const server = new Server(address, readOptions(options));
  await start(server);
  return server;
}

/** A process that runs matches. @extends {Emitter<ServerEvents>} */
export class Server extends Emitter {
  #address;
  #settings;
  /** @type {Map<string, RelayLink>} By URL. */
  #links = new Map();
  /** @type {Map<Hosting, Promise<void>>} Each, and its end. */
  #hostings = new Map();
  /** @type {Set<string>} The faults that have been reported, and have not mended since. */
  #faults = new Set();
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {Promise<void> | undefined} */
  #stopping;
  #stopSignal = new AbortController();

  static {
    start = (server) => server.#start();
  }

  /** Use `serve`. @param {string | URL} address @param {Settings} settings */
  constructor(address, settings) {
    super("error stopped");
    const isHub = isHubAddress(address);
    this.#address = isHub ? hubUrl(address) : socketUrl(address);
    this.#settings = settings;
    // Each match listens.
    setMaxListeners(0, this.#stopSignal.signal);
    /** The game's saves, queues, ratings and boards, or `null` on a plain relay. @readonly */
    this.hub = isHub ? new ServerHub(this.#address, settings.hello) : null;
  }

  /** The matches that it runs now. @returns {Match[]} */
  get matches() {
    return [...this.#hostings.keys()].flatMap(({ match }) => (match?.active ? [match] : []));
  }

  /**
   * Takes no more matches, and resolves when those that it has are over. Those that have not started
   * still fill, and the others become private. SIGTERM does this too.
   */
  stop() {
    return (this.#stopping ??= this.#stop());
  }

  /** Stops at once. The players of its matches get `host_left`. */
  close() {
    for (const hosting of this.#hostings.keys()) hosting.close();
    return this.stop();
  }

  async #start() {
    const failures = await Promise.all((await this.#relayUrls()).map((url) => this.#link(url)));
    if (failures.length && failures.every(Boolean)) throw failures[0];
    process.once("SIGTERM", this.#onSignal);
    this.#relinkSoon();
  }

  #onSignal = () => void this.stop();

  async #stop() {
    clearTimeout(this.#timer);
    process.off("SIGTERM", this.#onSignal);
    for (const link of this.#links.values()) link.retire();
    this.#stopSignal.abort();
    await Promise.all(this.#hostings.values());
    emit(this, "stopped");
  }

  /** @returns {Promise<string[]>} */
  async #relayUrls() {
    if (!this.hub) return [this.#address];
    const how = { token: this.#settings.hello.ticket, timeoutMs: timeLimit() };
    const { addresses } = await callHub(this.#address, "GET", "/admin/relay_addresses", how);
    return addresses.map(socketUrl);
  }

  /** Resolves to why it failed, or `null`. @param {string} url */
  async #link(url) {
    const link = new RelayLink(url, (assignment) => this.#host(link, assignment));
    this.#links.set(url, link);
    this.#tellCapacity();
    return link.open(this.#settings).then(
      () => null,
      (error) => error,
    );
  }

  #relinkSoon() {
    if (!this.#stopping) this.#timer = setTimeout(() => this.#relink(), RELINK_MS);
  }

  async #relink() {
    const urls = await this.#relayUrls().then(
      (urls) => (this.hub && this.#note(this.#address, null), urls),
      // The relays go on without their hub.
      (error) => (this.#note(this.#address, error), [...this.#links.keys()]),
    );
    if (this.#stopping) return;
    for (const [url, link] of this.#links) {
      if (!urls.includes(url)) link.retire();
      if (link.isClosed) this.#links.delete(url);
    }
    for (const url of urls.filter((url) => !this.#links.has(url))) {
      this.#link(url).then((error) => this.#note(url, error));
    }
    this.#relinkSoon();
  }

  /** @param {RelayLink} link @param {Assignment} assignment */
  #host(link, assignment) {
    const { hello, modes, maxMatches } = this.#settings;
    const mode = modes.get(assignment.mode);
    // A relay counts its own matches, but two can each give the last one at the same moment.
    const isFull = this.#links.size > 1 && this.#hostings.size >= maxMatches;
    if (!mode || isFull || this.#stopping) return link.decline(assignment);
    const hosting = new Hosting(link.url, this.#stopSignal.signal, (error, match) =>
      this.#report(error, match),
    );
    const end = hosting.run(hello, assignment.code, mode).catch((error) => {
      // Its player may have given up already.
      if (error.code === "room_not_found") return;
      link.decline(assignment);
      this.#note(link.url, error);
    });
    this.#hostings.set(
      hosting,
      end.then(() => (this.#hostings.delete(hosting), this.#tellCapacity())),
    );
    this.#tellCapacity();
  }

  #tellCapacity() {
    const all = this.#links.size > 1 ? [...this.#hostings.keys()] : [];
    for (const link of this.#links.values()) {
      const others = all.filter(({ url }) => url !== link.url);
      link.setCapacity(this.#settings.maxMatches, others.length);
    }
  }

  /** Reports a fault of a relay or the hub once, and not at each try. @param {string} url @param {any} error */
  #note(url, error) {
    if (!error) return void this.#faults.delete(url);
    if (this.#stopping) return;
    const isFinal = BAD_TICKET.test(error.code);
    if (isFinal || !this.#faults.has(url)) this.#report(error, null);
    this.#faults.add(url);
    if (isFinal) this.stop();
  }

  /** @param {unknown} error @param {Match | null} match */
  #report(error, match) {
    if (emit(this, "error", error, match)) return;
    console.error(match ? `In the ${match.mode} match ${match.code}:` : "roomlet:", error);
  }
}
