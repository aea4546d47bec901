// Squash, through a restart with --keep-rooms.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../web/support/browser.js";
import { startRestartable } from "../web/support/restart.js";
import { forward } from "./support/fronts.js";
import { projectThatTrusts } from "./support/project.js";
import { NOTICE, all, say, someCreeps, startMatch, startSquash, stomp } from "./support/squash.js";
import { CERTIFICATE, OWN_TLS } from "./support/tls.js";
import { startUdpProxy, tap } from "./support/udp-proxy.js";

// The test watches the guest's datagrams by taking the relay's port at another address.
const FRONT = "127.0.0.2";
const USES_UDP = "room.client.uses_udp()";

const scores = (ofBo) => ({ teams: [0, ofBo], Ada: 0, Bo: ofBo });

for (const [scheme, flags] of Object.entries({ tcp: [], wss: OWN_TLS })) {
  test(`Squash plays through a restart over ${scheme}, and its datagrams flow again`, async (t) => {
    const relay = await startRestartable(t, flags);
    const { port } = relay;
    await forward(t, relay, { host: FRONT, port });
    const udp = await startUdpProxy(t, { host: FRONT, port, target: port });
    const project = projectThatTrusts(CERTIFICATE);
    const enter = async (name, host) => {
      const options = { name, relay: `${scheme}://${host}:${port}`, room: "shed" };
      const player = await startSquash(t, options, project);
      // Godot logs a try that is cut as the relay stops, or by the front while the relay is down.
      player.allowError(/TLS handshake error/);
      await player.until("screens()", ["Lobby"]);
      return player;
    };
    const both = [await enter("Ada", "127.0.0.1"), await enter("Bo", FRONT)];
    const [ada, bo] = both;
    await all(both, "teams()", [["Ada"], ["Bo"]]);
    await startMatch(ada, both);
    await all(both, "names()", ["Ada", "Bo"]);
    await stomp(bo, ada, "Ada");
    await all(both, "scores()", scores(3));
    await all(both, USES_UDP);
    const chat = await bo.get("chat()");

    await relay.restart(async () => {
      await all(both, `[${NOTICE}, ${USES_UDP}]`, [true, false]);
      await say(ada, "still there?");
    });
    await all(both, `[${NOTICE}, ${USES_UDP}]`, [false, true]);
    await all(both, "scores()", scores(3));

    const carried = tap(udp);
    const { points } = await stomp(bo, ada, (await someCreeps(bo))[0]);
    await all(both, "scores()", scores(3 + points));
    await until("datagrams have gone each way", () => carried.up.length && carried.down.length);
    // The chat would also tell of a player who left, and of a new host.
    assert.deepEqual(await bo.get("chat()"), [...chat.filter(Boolean), "Ada: still there?"]);
    assert.equal(await ada.get("multiplayer.is_server()"), true);
  });
}
