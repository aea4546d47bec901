import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { deal, play } from "./rules.js";

/** It has no schema and next to no patches, which is the least work that Colyseus can do for these rules. */
class Duel extends Room {
  maxClients = 2;
  /** With none at all, Colyseus would run a timer at 60 Hz. */
  patchRate = 1_000_000;
  hands = new Map();

  onCreate() {
    this.onMessage("play", (client, { slot }) => {
      const card = play(this.hands.get(client.sessionId), slot);
      client.send("hand", this.hands.get(client.sessionId));
      this.broadcast("played", card, { except: client });
      return card;
    });
  }

  /** @param {import("@colyseus/core").Client} client */
  onJoin(client) {
    this.hands.set(client.sessionId, deal());
    client.send("hand", this.hands.get(client.sessionId));
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("duel", Duel);
await server.listen(0, "127.0.0.1");
console.log(`serving on 127.0.0.1:${transport.server?.address()?.port}`);
