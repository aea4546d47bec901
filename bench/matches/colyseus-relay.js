// Usage: node colyseus-relay.js PORT [CERTIFICATE KEY]
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";

/** It passes bytes on, with no schema and no patch timer, which is the least work for Colyseus. */
class Relay extends Room {
  patchRate = null;

  onCreate() {
    this.onMessageBytes(0, (client, bytes) => this.broadcastBytes(0, bytes, { except: client }));
  }
}

const [port, ...files] = process.argv.slice(2);
const [cert, key] = files.map((file) => readFileSync(file));
const transport = new WebSocketTransport(cert && { server: createServer({ cert, key }) });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("relay", Relay).filterBy(["group"]);
await server.listen(Number(port), "127.0.0.1");
