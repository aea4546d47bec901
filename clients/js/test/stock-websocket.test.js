// The relay as a client written from docs/reference/protocol.md on the `ws` library sees it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { WebSocket } from "ws";
import { record, until, world } from "./support/world.js";

const HELLO = '{"type":"hello","protocol":1,"game":"test"}';

function frame(kind, channel, json) {
  const header = Buffer.alloc(12);
  header[0] = kind;
  header.writeUInt16LE(channel, 2);
  header.writeUInt32LE(Buffer.byteLength(json), 8);
  return Buffer.concat([header, Buffer.from(json)]);
}

async function open(t, relay, options) {
  const socket = new WebSocket(relay.url, options);
  t.after(() => socket.terminate());
  const seen = { messages: [], pings: 0, reason: undefined };
  let rest = Buffer.alloc(0);
  socket.on("ping", () => seen.pings++).on("close", (_, reason) => (seen.reason = `${reason}`));
  socket.on("message", (data) => {
    rest = Buffer.concat([rest, data]);
    while (rest.length >= 12 && rest.length >= 12 + rest.readUInt32LE(8)) {
      const end = 12 + rest.readUInt32LE(8);
      if (rest[0] <= 2) seen.messages.push(JSON.parse(rest.subarray(12, end)));
      rest = rest.subarray(end);
    }
  });
  await once(socket, "open");
  const message = async (type) => {
    const find = () => seen.messages.find((json) => json.type === type);
    await until(find);
    return find();
  };
  return { socket, seen, message };
}

test("a hello may come in fragments with a ping between", async (t) => {
  const { socket, message } = await open(t, (await world(t)).relay);
  const pongs = [];
  socket.on("pong", (data) => pongs.push(`${data}`));
  const hello = frame(1, 0, HELLO);
  socket.send(hello.subarray(0, 5), { fin: false });
  socket.ping("between");
  socket.send(hello.subarray(5, 20), { fin: false });
  socket.send(hello.subarray(20));
  await message("welcome");
  await until(() => pongs.includes("between"));
});

test("the Connection header may be a list, as Firefox sends it", async (t) => {
  const { socket, message } = await open(t, (await world(t)).relay, {
    finishRequest: (request) => request.setHeader("Connection", "keep-alive, Upgrade").end(),
  });
  socket.send(frame(1, 0, HELLO));
  await message("welcome");
});

test("a name may hold emoji escaped as surrogate pairs", async (t) => {
  const { socket, message } = await open(t, (await world(t)).relay);
  const hello = frame(1, 0, HELLO.replace("}", ',"name":"\\ud83e\\udd8a"}'));
  socket.send(Buffer.concat([hello, frame(2, 1, '{"type":"create"}')]));
  assert.equal((await message("join")).name, "🦊");
});

test("the close frame carries the reason", async (t) => {
  const { relay } = await world(t);
  for (const [data, code] of [
    [frame(2, 1, '{"type":"create"}'), "out_of_order"],
    ["text", "bad_websocket"],
    [frame(1, 0, HELLO.replace("}", ',"token":"2","received":0}')), "resume_failed"],
  ]) {
    const { socket, seen, message } = await open(t, relay);
    socket.send(data);
    assert.equal((await message("close")).code, code);
    await until(() => seen.reason !== undefined);
    assert.equal(seen.reason, code);
  }
});

test("a client that only answers WebSocket pings stays in, and one that does not is dropped", async (t) => {
  const { relay, seat } = await world(t, ["--max-silence", "3s"]);
  const [host] = await seat([{}]);
  const log = record(host, "playerAway");
  const join = async (autoPong) => {
    const raw = await open(t, relay, { autoPong });
    raw.socket.send(frame(1, 0, HELLO));
    raw.socket.send(frame(2, 1, JSON.stringify({ type: "join", code: host.code })));
    return { ...raw, id: (await raw.message("entered")).me };
  };
  const [answering, mute] = [await join(true), await join(false)];
  assert.equal((await mute.message("close")).code, "timeout");
  const { pings } = answering.seen;
  await until(() => answering.seen.pings >= pings + 2 || answering.seen.reason);
  assert.equal(answering.seen.reason, undefined);
  assert.deepEqual(log, [["playerAway", mute.id]]);
});
