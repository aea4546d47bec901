// What released relays kept under --data for --tls, which every later one must take up.
// Never change `fixtures/`. Its keys are no secret, and its certificates last for 200 years.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import tls from "node:tls";
import { until, world } from "../../clients/js/test/support/world.js";
import { folder } from "./support/site.js";

const fixture = (name) => readFileSync(new URL(`fixtures/0.2.0/${name}`, import.meta.url), "utf8");

test("the account and the certificate that 0.2.0 stored are used as they are", async (t) => {
  // This stands for the authority, and would give no certificate.
  const { port } = (await world(t)).relay;
  const [account, certificate] = ["account.pem", "certificate.pem"];
  const stored = (name) => `tls/127.0.0.1-${port}-dir/${name}`;
  const path = folder(t, {
    [stored(account)]: fixture(account),
    [stored(certificate)]: fixture(certificate),
  });
  const { relay } = await world(t, [
    ...["--tls", "play.test", "--tls-listen", "127.0.0.1:0", "--data", path()],
    ...["--acme-directory", `https://127.0.0.1:${port}/dir`],
  ]);
  await until(() => /using a certificate/.test(relay.log()));

  const where = { host: "127.0.0.1", port: relay.port, servername: "play.test" };
  const socket = tls.connect({ ...where, rejectUnauthorized: false });
  await once(socket, "secureConnect");
  const served = socket.getPeerX509Certificate();
  socket.destroy();
  assert.equal(served.fingerprint256, new X509Certificate(fixture(certificate)).fingerprint256);
  // A relay replaces an account's key that it cannot read.
  assert.equal(readFileSync(path(stored(account)), "utf8"), fixture(account));
});
