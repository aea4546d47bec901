// A relay which a test stops and starts again on the same port.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRelay } from "./relay.js";

/** Linux gives out ports from 32768, so it gives none of these away while a relay is down. */
const [FIRST_PORT, LAST_PORT] = [21_000, 22_000];

/** Resolves to a server that listens on the port, or to `null` if the port is taken. */
function occupy(port) {
  const server = net.createServer().unref().listen(port, "127.0.0.1");
  return once(server, "listening").then(
    () => server,
    () => null,
  );
}

/** Finds a free even port, and keeps other tests from it by holding the odd one above. */
async function reservePort(t) {
  for (let port = FIRST_PORT; port < LAST_PORT; port += 2) {
    const lock = await occupy(port + 1);
    const trial = lock && (await occupy(port));
    if (trial) {
      await once(trial.close(), "close");
      t.after(() => void lock.close());
      return port;
    }
    lock?.close();
  }
  throw new Error(`no port from ${FIRST_PORT} to ${LAST_PORT} is free`);
}

/**
 * Runs a relay until the test ends. Resolves to `{ port, url, httpUrl, stop, start, restart }`.
 * `restart(whileDown)` stops it with SIGTERM, awaits `whileDown()`, and starts it again.
 */
export async function startOnFixedPort(t, flags = [], binary) {
  let relay;
  t.after(() => relay?.stop());
  const listen = ["--listen", `127.0.0.1:${await reservePort(t)}`];
  const start = async () => void (relay = await startRelay([...listen, ...flags], binary));
  await start();
  return {
    port: relay.port,
    url: relay.url,
    httpUrl: relay.httpUrl,
    start,
    stop: (signal) => relay.stop(signal),
    async restart(whileDown) {
      await relay.stop("SIGTERM");
      await whileDown();
      await start();
    },
  };
}

/** The same, with --keep-rooms. */
export async function startRestartable(t, flags = [], binary) {
  const data = mkdtempSync(join(tmpdir(), "roomlet-restart-"));
  try {
    return await startOnFixedPort(t, ["--keep-rooms", "--data", data, ...flags], binary);
  } finally {
    // Hooks run in order, so the relay has stopped by then.
    t.after(() => rmSync(data, { recursive: true }));
  }
}
