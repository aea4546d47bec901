import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startRelay } from "../../../../tests/web/support/relay.js";
import { RoomletError, connect } from "../../src/index.js";
import { connectOperator } from "../../src/operator.js";
import { startProxy } from "./proxy.js";
import { OPERATOR, sign } from "./tickets.js";

export const text = (bytes) => bytes && new TextDecoder().decode(bytes);

/** A relay for one test. Everything made through it is closed when the test ends. */
export async function world(t, flags) {
  const relay = await startRelay(flags);
  const clients = [];
  t.after(() => {
    for (const client of clients) client.close();
    return relay.stop();
  });
  const player = async ({ via = relay, ...options } = {}) => {
    const client = await connect(via.url, { game: "test", ...options });
    clients.push(client);
    return client;
  };
  return {
    relay,
    player,
    /** The relay needs the flags `KEYED` or `OPEN`. */
    async operator(via = relay, options = { game: "test" }) {
      const ticket = await sign(OPERATOR);
      const operator = await connectOperator(via.url, { ticket, ...options });
      clients.push(operator);
      return operator;
    },
    async proxy() {
      const proxy = await startProxy(relay.port);
      t.after(proxy.stop);
      return proxy;
    },
    /** Seats a player for each set of connect options, the first as host, and returns their rooms. */
    async seat(players, roomOptions) {
      const rooms = [];
      for (const options of players) {
        const me = await player(options);
        const room = await (rooms[0] ? me.join(rooms[0].code) : me.create(roomOptions));
        rooms.push(Object.assign(room, { client: me }));
      }
      await until(() => rooms.every((room) => room.players.size === rooms.length));
      return rooms;
    },
  };
}

export async function until(condition, timeoutMs = 15_000) {
  const deadline = performance.now() + timeoutMs;
  while (!condition()) {
    assert.ok(performance.now() < deadline, `timed out waiting for ${condition}`);
    await sleep(2);
  }
}

/** The arguments of the next `name` event. */
export async function next(emitter, name, timeoutMs = 15_000) {
  let timer, off;
  try {
    return await new Promise((resolve, reject) => {
      off = emitter.on(name, (...args) => resolve(args));
      timer = setTimeout(reject, timeoutMs, new Error(`no "${name}" event came`));
    });
  } finally {
    clearTimeout(timer);
    off();
  }
}

/** A growing list of `[name, ...arguments]`, with bytes as text, players as ids, and no `null` position. */
export function record(emitter, ...names) {
  const log = [];
  const show = (value) =>
    value instanceof Uint8Array ? text(value) : value?.state ? value.id : value;
  for (const name of names) {
    emitter.on(name, (...args) => {
      if (/stateChanged$/i.test(name) && args.at(-1) === null) args.pop();
      log.push([name, ...args.map(show)]);
    });
  }
  return log;
}

/** Resolves when each room has received all the events that the rooms before it had sent. */
export async function settle(...rooms) {
  for (const room of [...rooms, ...rooms]) await room.client.list();
}

/** For `assert.throws` and `assert.rejects`. */
export const refusal = (code) => (error) => {
  assert.ok(error instanceof RoomletError, error);
  assert.equal(error.code, code);
  assert.match(error.message, /\S+ \S+.*\.$/);
  return true;
};

/** For this test, the clients in this process do not see what a relay says about ticks. */
export function hideTicks(t) {
  const { parse } = JSON;
  const hide = (key, value) => (/^tick(s|Rate|PhaseUs)$/.test(key) ? undefined : value);
  t.mock.method(JSON, "parse", (json) => parse(json, hide));
}

export function memoryStorage(items = new Map()) {
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
    /** What the next page would find. */
    copy: () => memoryStorage(new Map(items)),
  };
}

/** Whole numbers below a bound, the same for the same seed. */
export function seeded(seed) {
  return (bound) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * bound);
  };
}
