import { DATAGRAM_HEADER_BYTES } from "./path.js";
import { countFrames } from "./wire.js";

/** @import { Network } from "./network.js" */
/** @typedef {Network & { totals: Totals }} CountedNetwork */

/** What one client has sent, received and dropped, over all its connections. */
export class Totals {
  bytesSent = 0;
  bytesReceived = 0;
  messagesSent = 0;
  messagesReceived = 0;
  messagesDropped = 0;
}

/**
 * Counts what passes through a network. The Session adds what cannot be seen here: the frames that
 * it drops, and those that it reads from a stream, which arrive in pieces.
 * @param {Network} network @returns {CountedNetwork}
 */
export function counted(network) {
  const totals = new Totals();
  /** @param {Uint8Array} bytes @param {number} start Where the frames begin. */
  const countSent = (bytes, start) => {
    totals.bytesSent += bytes.length;
    totals.messagesSent += countFrames(bytes, start);
  };
  return {
    totals,
    dial(url, on) {
      const socket = network.dial(url, {
        ...on,
        data(chunk) {
          totals.bytesReceived += chunk.length;
          on.data(chunk);
        },
      });
      return {
        send: (bytes) => (countSent(bytes, 0), socket.send(bytes)),
        close: () => socket.close(),
        get bufferedAmount() {
          return socket.bufferedAmount;
        },
      };
    },
    openDatagrams(url, offer, on) {
      const datagrams = network.openDatagrams(url, offer, {
        ...on,
        data(datagram) {
          totals.bytesReceived += datagram.length;
          totals.messagesReceived += countFrames(datagram, DATAGRAM_HEADER_BYTES);
          on.data(datagram);
        },
      });
      return {
        send: (datagram) => (countSent(datagram, DATAGRAM_HEADER_BYTES), datagrams.send(datagram)),
        probe(datagram) {
          if (datagrams.isReady) totals.bytesSent += datagram.length;
          datagrams.probe(datagram);
        },
        close: () => datagrams.close(),
        get isReady() {
          return datagrams.isReady;
        },
      };
    },
  };
}
