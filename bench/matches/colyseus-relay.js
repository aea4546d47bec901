// Usage: node colyseus-relay.js PORT [--batch MS] [--cert FILE --key FILE]
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { parseArgs } from "node:util";
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";

const text = { type: "string" };
const options = { batch: text, cert: text, key: text };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
/** What Colyseus puts before a message. Within a batch it lets the robots read each update alike. */
const HEAD = Buffer.from([17, 0]);

/** It has no schema, so Colyseus encodes nothing. */
class Relay extends Room {
  /** With none at all, Colyseus would run a timer at 60 Hz. */
  patchRate = 1_000_000;
  parts = [];

  onCreate() {
    this.onMessageBytes(0, (client, bytes) => {
      if (!values.batch) return this.broadcastBytes(0, bytes, { except: client });
      if (!this.parts.length) setTimeout(() => this.sendBatch(), Number(values.batch));
      this.parts.push(HEAD, Buffer.from(bytes));
    });
  }

  /** One write to each player, as a patch of a room's state is. */
  sendBatch() {
    this.broadcastBytes(0, Buffer.concat(this.parts.splice(0).slice(1)), {});
  }
}

const tls = values.cert && { cert: readFileSync(values.cert), key: readFileSync(values.key) };
const transport = new WebSocketTransport(tls && { server: createServer(tls) });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("relay", Relay).filterBy(["group"]);
await server.listen(Number(positionals[0]), "127.0.0.1");
