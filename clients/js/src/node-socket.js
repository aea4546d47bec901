// As much of RFC 6455 as a byte stream needs. Only Node loads this file.
import { createHash, randomBytes } from "node:crypto";
import http from "node:http";
import https from "node:https";

const [CONTINUATION, BINARY, CLOSE, PING, PONG] = [0, 2, 8, 9, 10];
const ACCEPT_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
/** How long a closing socket that makes no progress may keep the process alive. */
const LINGER_MS = 2000;

/** @type {import("./socket.js").Dial} */
export function dial(url, on) {
  const key = randomBytes(16).toString("base64");
  const request = (url.startsWith("wss") ? https : http).get(url.replace("ws", "http"), {
    agent: false,
    headers: {
      Connection: "Upgrade",
      Upgrade: "websocket",
      "Sec-WebSocket-Key": key,
      "Sec-WebSocket-Version": 13,
    },
  });
  /** @type {import("node:net").Socket | undefined} */
  let socket;
  /** @param {string} reason */
  const fail = (reason) => {
    (socket ?? request).destroy();
    on.close(reason);
  };
  /** @param {NodeJS.ErrnoException} error */
  const onError = (error) => fail(error.code ?? error.message);
  /** @param {number} opcode @param {Uint8Array} body */
  const write = (opcode, body) => socket?.writable && socket.write(masked(opcode, body));

  let rest = Buffer.alloc(0);
  /** @param {Buffer} chunk */
  const read = (chunk) => {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= 2) {
      const opcode = rest[0] & 15;
      let length = rest[1] & 127;
      const start = length === 127 ? 10 : length === 126 ? 4 : 2;
      if (rest.length < start) return;
      if (start === 4) length = rest.readUInt16BE(2);
      if (start === 10) length = Number(rest.readBigUInt64BE(2));
      if (rest[1] & 128 || length > 1 << 24) return fail("a bad WebSocket frame");
      if (rest.length < start + length) return;
      const body = rest.subarray(start, start + length);
      rest = rest.subarray(start + length);
      if (opcode === BINARY || opcode === CONTINUATION) on.data(body);
      else if (opcode === PING) write(PONG, body);
      else if (opcode === CLOSE) on.close(body.toString("utf8", 2) || "closed by the server");
    }
  };

  request.on("error", onError);
  request.on("response", ({ statusCode }) => fail(`HTTP status ${statusCode}`));
  request.on("upgrade", ({ headers }, upgraded, head) => {
    socket = upgraded.setNoDelay().on("error", onError);
    const accept = createHash("sha1").update(key).update(ACCEPT_GUID).digest("base64");
    if (headers["sec-websocket-accept"] !== accept) return fail("a bad WebSocket handshake");
    socket.on("data", read).on("close", () => on.close("closed by the server"));
    on.open();
    read(head);
  });

  return {
    send: (bytes) => write(BINARY, bytes),
    close() {
      if (!socket) return void request.destroy();
      write(CLOSE, Uint8Array.of(1000 >> 8, 1000 & 255));
      socket.end().setTimeout(LINGER_MS, () => socket?.destroy());
    },
    get bufferedAmount() {
      return socket?.writableLength ?? 0;
    },
  };
}

/** @param {number} opcode @param {Uint8Array} body */
function masked(opcode, body) {
  const { length } = body;
  const start = length > 0xffff ? 14 : length > 125 ? 8 : 6;
  const frame = Buffer.alloc(start + length);
  frame[0] = 128 | opcode;
  frame[1] = 128 | (start === 14 ? 127 : start === 8 ? 126 : length);
  if (start === 14) frame.writeUInt32BE(length, 6);
  if (start === 8) frame.writeUInt16BE(length, 2);
  const mask = randomBytes(4);
  frame.set(mask, start - 4);
  for (let i = 0; i < length; i++) frame[start + i] = body[i] ^ mask[i & 3];
  return frame;
}
