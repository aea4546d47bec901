// Asks today's relay and hub for each route of pinned/routes.txt, and each metric of
// pinned/metrics.txt.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "../../clients/js/src/index.js";
import { until } from "../../clients/js/test/support/world.js";
import { readList, readNames } from "./support/lists.js";
import { hubFor, relayFor } from "./support/servers.js";

const ADMIN_LISTENING = /serving metrics on (http:\/\/127\.0\.0\.1:\d+)\//;
/** The hub gives these to a request that has not reached a route's own code. */
const NOT_ROUTED = ["no_such_route", "wrong_method", "not_logged_in", "not_operator"];
const ROUTES = readList("pinned/routes.txt").map((line) => line.split(" "));

test("the relay serves every released route", async (t) => {
  const relay = await relayFor(t, ["--admin", "127.0.0.1:0"]);
  await until(() => ADMIN_LISTENING.test(relay.log()));
  const urls = { native: relay.httpUrl, admin: ADMIN_LISTENING.exec(relay.log())[1] };
  const isServed = async ([port, method, path]) => {
    const response = await fetch(urls[port] + path, { method });
    return (await response.text()) !== "" && response.ok;
  };
  const routes = ROUTES.filter(([server]) => server !== "hub");
  assert.deepEqual(await missing(routes, isServed), []);
  assert.equal(await isServed(["native", "GET", "/no-such-page"]), false);
});

test("the hub serves every released route", async (t) => {
  const hub = await hubFor(t);
  // Each request has a guest of its own, because some routes end the login.
  const newToken = async () =>
    (await (await fetch(`${hub.url}/v1/guests`, { method: "POST" })).json()).token;
  async function isServed([, method, path]) {
    const token = path.startsWith("/v1/admin/") ? hub.ticket : await newToken();
    const response = await fetch(hub.url + path.replace(/{\w+}/g, "x"), {
      method,
      headers: { Authorization: `Bearer ${token}` },
      body: ["POST", "PUT"].includes(method) ? "{}" : undefined,
    });
    const answer = await response.text();
    return response.ok || (response.status < 500 && !NOT_ROUTED.includes(JSON.parse(answer).code));
  }
  const routes = ROUTES.filter(([server]) => server === "hub");
  assert.deepEqual(await missing(routes, isServed), []);
  assert.equal(await isServed(["hub", "GET", "/v1/admin/no-such-route"]), false);
  assert.equal(await isServed(["hub", "PUT", "/v1/me"]), false);
});

/** Each metric on a page, as the line `TYPE NAME{LABELS}`. */
async function metricsAt(url) {
  const page = await (await fetch(`${url}/metrics`)).text();
  return [...page.matchAll(/^# TYPE (\w+) (\w+)\n(?:\1({.*}))?/gm)].map(
    ([, name, type, labels = ""]) => `${type} ${name}${labels.replace(/="[^"]*"/g, "")}`,
  );
}

test("the relay and the hub serve every released metric", { timeout: 45_000 }, async (t) => {
  const [relay, hub] = [await relayFor(t, ["--admin", "127.0.0.1:0"]), await hubFor(t)];
  await until(() => ADMIN_LISTENING.test(relay.log()));
  const admin = ADMIN_LISTENING.exec(relay.log())[1];
  // A reason has no sample until a connection has ended for it.
  (await connect(relay.url, { game: "test" })).close();
  while (!(await (await fetch(`${admin}/metrics`)).text()).includes("\nroomlet_players 0\n"));
  const served = { relay: await metricsAt(admin), hub: await metricsAt(hub.url) };
  const isServed = ([server, type, name]) => served[server].includes(`${type} ${name}`);
  assert.deepEqual(await missing(readNames("pinned/metrics.txt"), isServed), []);
});

async function missing(routes, isServed) {
  const lines = [];
  for (const route of routes) if (!(await isServed(route))) lines.push(route.join(" "));
  return lines;
}
