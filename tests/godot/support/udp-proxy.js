import dgram from "node:dgram";
import { once } from "node:events";

/**
 * Carries one client's datagrams from the `host` and `port` of a TCP `proxy` to its `target`. `up`
 * and `down` are given each datagram and a function that delivers it, so a test can lose, keep,
 * change or repeat it.
 */
export async function startUdpProxy(t, proxy) {
  const front = dgram.createSocket("udp4");
  let back, client;
  const deliver = (datagram, send) => send();
  const self = {
    up: deliver,
    down: deliver,
    /** Goes on from another port, as a router might, and closes the old one. */
    rebind() {
      back?.close();
      back = dgram.createSocket("udp4").bind(0, "127.0.0.1");
      back.on("message", (datagram) => {
        self.down(datagram, () => self.inject(datagram));
      });
    },
    /** Sends the client a datagram, as if from the relay. */
    inject: (datagram) => front.send(datagram, client.port, client.address),
    clear() {
      self.up = self.down = deliver;
    },
  };
  self.rebind();
  front.on("message", (datagram, from) => {
    client = from;
    self.up(datagram, () => back.send(datagram, proxy.target, "127.0.0.1"));
  });
  // The port may be taken, and a socket that stayed open would keep the process running.
  t.after(() => [front, back].forEach((socket) => socket.close()));
  await once(front.bind(proxy.port, proxy.host ?? "127.0.0.1"), "listening");
  return self;
}

/** Whether a datagram has frames, and so is no probe. */
export const hasFrames = (datagram) => datagram.length > 32;

/** Keeps each datagram that has frames, and delivers all. */
export function tap(udp) {
  const carried = { up: [], down: [] };
  for (const way in carried) {
    udp[way] = (datagram, send) => (hasFrames(datagram) && carried[way].push(datagram), send());
  }
  return carried;
}
