// The JavaScript client's puppet. docs/internals/conformance.md describes its messages.
// It needs nothing of Node's, so that a browser can run it too.
import { Hub, RoomletError, connect } from "../../../clients/js/src/index.js";

const CLIENT_EVENTS = `reconnecting reconnected gap closed announcement stopping teleported
  waitChanged followFailed`;
const ROOM_EVENTS = `eventReceived stateChanged stateDeleted roomStateChanged roomStateDeleted
  playerEnteredView playerExitedView keyEnteredView keyExitedView playerJoined playerChanged
  playerAway playerBack playerLeft hostChanged changed started finished left refused
  spectatorJoined spectatorLeft hostLost tick`;

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const snake = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const renamed = (object, rename) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [rename(key), value]));

function describeBoard({ top, me, around, ...board }) {
  const row = (score) => score && renamed(score, snake);
  return { ...renamed(board, snake), top: top.map(row), me: row(me), around: around.map(row) };
}

const toBase64 = (bytes) => btoa(String.fromCharCode.apply(null, bytes));

function fromBase64(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
}

const players = new Map();
const outgoing = [];
let writeLine;

/** Takes a function that sends the runner a line, and returns one for each line from the runner. */
export function startPuppet(sendLine) {
  writeLine = sendLine;
  return (line) => JSON.parse(line).forEach(receive);
}

function write(message) {
  if (outgoing.push(JSON.stringify(message, toJson)) > 1) return;
  queueMicrotask(() => writeLine(`[${outgoing.splice(0)}]`));
}

function toJson(_, value) {
  if (value instanceof Uint8Array) return { base64: toBase64(value) };
  if (value instanceof Map) return Object.fromEntries(value);
  if (!(value instanceof RoomletError)) return value;
  return { code: value.code, message: value.message, field: value.field && snake(value.field) };
}

function receive(message) {
  if (!players.has(message.player)) players.set(message.player, new Player(message.player));
  const player = players.get(message.player);
  if (message.on) player.reactions.push(message);
  else player.answer(message);
}

/** An argument as the client takes it. */
function fromJson(value) {
  if (value?.base64 !== undefined) return fromBase64(value.base64);
  return value?.constructor === Object ? renamed(value, camel) : value;
}

class Player {
  /** Calls that wait to be made by an event's listener. */
  reactions = [];
  #number;
  #client;
  #hub;
  #token;
  #party;
  /** Each Room that the game has been given. */
  #rooms = [];

  constructor(number) {
    this.#number = number;
  }

  async answer({ id, call, args, room = this.#rooms.length }) {
    try {
      const result = this.#call(call, args.map(fromJson), this.#rooms[room - 1]);
      write({ id, result: result instanceof Promise ? await result : result });
    } catch (error) {
      if (!(error instanceof RoomletError)) console.error(error);
      write({ id, error });
    }
  }

  #call(call, args, room) {
    const client = this.#client;
    switch (call) {
      case "connect":
        return this.#connect(...args);
      case "ping":
        return null;
      case "look":
        return this.#look();
      case "dismiss":
        players.delete(this.#number);
        return client?.close();
      case "create":
      case "join":
      case "join_or_create":
      case "quick_match":
      case "return_to_room":
      case "queue":
        return client[camel(call)](...args).then((entered) => this.#take(entered));
      case "list":
        return client.list(...args).then(({ rooms, next }) => ({
          rooms: rooms.map((listing) => renamed(listing, snake)),
          next,
        }));
      case "update":
      case "close":
      case "leave_queue":
        return client[camel(call)](...args);
      case "create_party":
      case "join_party":
      case "restore_party":
        return client[camel(call)](...args).then((party) => this.#takeParty(party));
      case "leave_party":
        return client.party.leave();
      case "remove_member":
        return client.party.remove(...args);
      case "rating":
        return client.hub.rating(...args);
      case "board":
      case "submit_score":
        return client.hub[camel(call)](...args).then(describeBoard);
      case "load_document":
        return client.hub.loadDocument(...args).then((document) => document?.value);
      case "save":
        return client.hub.save(...args).then(() => null);
      case "load":
        return client.hub.load(...args).then(({ value }) => value);
      case "update_room":
        return room.update(...args);
      case "set_state":
      case "set_room_state":
        return room[camel(call)](args[0], args[1], { position: args[2] });
      default:
        return room[camel(call)](...args);
    }
  }

  async #connect(address, { token, ...options }, { login }) {
    this.#token = token;
    // In a page the client also marks its seat as open, which would keep a reload from taking it.
    const isSeat = (key) => !key.endsWith(":open");
    const storage = {
      getItem: (key) => (isSeat(key) && this.#token) || null,
      setItem: (key, value) => isSeat(key) && (this.#token = value),
      removeItem: (key) => isSeat(key) && (this.#token = undefined),
    };
    if (address.startsWith("http")) {
      this.#hub =
        players.get(login)?.#hub ?? new Hub(address, { game: options.game, storage: null });
    }
    this.#client = await connect(this.#hub ?? address, { ...options, storage });
    this.#listen(this.#client, CLIENT_EVENTS);
    return this.#take(this.#client.room);
  }

  /** Returns the client's room, which should be this one. */
  #take(room) {
    if (room) {
      this.#rooms.push(room);
      this.#listen(room, ROOM_EVENTS);
    }
    return this.#describeRoom();
  }

  #takeParty(party) {
    if (party && party !== this.#party) this.#listen(party, "changed left", "party_");
    this.#party = party;
    return party && renamed(party, snake);
  }

  #listen(emitter, events, prefix = "") {
    for (const name of events.split(/\s+/)) {
      const event = prefix + snake(name);
      emitter.on(name, (...args) => {
        write({ player: this.#number, event, args: this.#eventArgs(event, args) });
        const due = this.reactions.filter(({ on }) => on === event);
        this.reactions = this.reactions.filter(({ on }) => on !== event);
        for (const message of due) this.answer(message);
      });
    }
  }

  #eventArgs(event, args) {
    if (event === "teleported") return [this.#take(args[0])];
    if (event === "wait_changed") return [args[0] && renamed(args[0], snake)];
    if (event === "host_changed") return [args[0], this.#describeRoom()];
    return event === "state_changed" ? args.slice(0, 3) : args;
  }

  #look() {
    const { name, account, limits, rtt, party, wait } = this.#client;
    return {
      ...{ name, account, rtt, now: this.#client.now(), limits: renamed(limits, snake) },
      ...{ token: this.#token ?? null, uses_udp: false, room: this.#describeRoom() },
      ...{ party: party && renamed(party, snake), wait: wait && renamed(wait, snake) },
      active: this.#rooms.map(({ active }) => active),
    };
  }

  #describeRoom() {
    const { room } = this.#client;
    if (!room) return null;
    const positions = [...room.state.keys()].map((key) => [key, room.positionOf(key)]);
    return {
      ...renamed(room, snake),
      result: undefined,
      spectator_count: room.spectators.size,
      spectators: [...room.spectators.values()].map((spectator) => renamed(spectator, snake)),
      nth: this.#rooms.indexOf(room) + 1,
      is_host: room.isHost,
      player_count: room.players.size,
      players: [...room.players.values()].map((player) => renamed(player, snake)),
      keys_in_view: [...room.keysInView],
      positions: new Map(positions.filter(([, position]) => position)),
    };
  }
}
