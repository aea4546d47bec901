import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { until as eventually } from "../web/support/browser.js";
import { party } from "./support/party.js";

const HEADER_BYTES = 12;
const MONITORS = `Performance.get_custom_monitor_names().reduce(func(all, id):
  return all.merged({id.trim_prefix("roomlet/"): Performance.get_custom_monitor(id)}), {})`;

/** The bytes and the frames of a stream, from a proxy's chunks. */
function measure(chunks) {
  const bytes = Buffer.concat(chunks);
  let frames = 0;
  for (let at = 0; at + HEADER_BYTES <= bytes.length; frames++) {
    at += HEADER_BYTES + bytes.readUint32LE(at + 8);
  }
  return [bytes.length, frames];
}

/** By how much each figure grows while `code` runs. */
const growth = (godot, code) =>
  godot.run(`var before := client.stats()
${code}
var grown := client.stats()
for key in grown:
  grown[key] = grown[key] - before[key] if grown[key] is int else grown[key]
return grown`);

describe("stats", { concurrency: 3 }, () => {
  test("count what a stream carries, and what is dropped or waits while it is down", async (t) => {
    const table = await party(t, "tcp");
    const [godot, via] = [await table.godot(), await table.proxy()];
    const stats = () => godot.get("client.stats()");
    const { path, ...figures } = await stats();
    assert.deepEqual([path, Object.values(figures)], ["", Array(7).fill(0)]);

    await table.enter(godot, { via, udp: false });
    await godot.run('for each in 50: room.send(bytes("hello"), {to = "all"})');
    await eventually("the stats are what the proxy saw", async () => {
      const now = await stats();
      const counted = [
        now.bytes_sent,
        now.messages_sent,
        now.bytes_received,
        now.messages_received,
      ];
      const seen = [...measure(via.uploads), ...measure(via.downloads)];
      return now.messages_received > 50 && counted.join() === seen.join();
    });
    const online = await stats();
    assert.deepEqual([online.path, online.messages_dropped, online.rtt > 0], ["tcp", 0, true]);

    via.down();
    await godot.until("client.stats().path", "");
    const offline = await growth(
      godot,
      `for each in 3:
  room.send(bytes("kept"))
  room.send(bytes("dropped"), {reliable = false})
  room.set_state(1, bytes("last"))`,
    );
    assert.equal(offline.messages_dropped, 3 + 2);
    assert.equal(offline.bytes_waiting, 4 * (HEADER_BYTES + 4));
    via.up();
    await godot.until("[client.stats().path, client.stats().bytes_waiting]", ["tcp", 0]);

    await godot.run("client.close()");
    table.code = "";
    await table.enter(godot);
    assert.ok((await stats()).messages_received > online.messages_received);
  });

  test("count datagrams, and what a peer holds back for a slow receiver", async (t) => {
    const table = await party(t, "tcp");
    const [host, guest] = await table.match([{}, {}]);
    await host.until("client.stats().path", "udp");
    const echoed = await growth(
      host,
      `var heard := []
room.event_received.connect(func(body, _from, _channel): heard.append(body))
while heard.size() < 100:
  for each in 20:
    room.send(bytes("x".repeat(30)), {to = "all", reliable = false})
  await frames()`,
    );
    assert.ok(Math.min(echoed.messages_sent, echoed.messages_received) >= 100);
    assert.ok(Math.min(echoed.bytes_sent, echoed.bytes_received) >= 100 * (HEADER_BYTES + 30));
    const replaced = await growth(host, "for each in 3: room.set_state(1, bytes(str(each)))");
    assert.equal(replaced.messages_dropped, replaced.path === "udp" ? 2 : 0);

    guest.freeze();
    await host.run("for each in 3: scene.weigh.rpc(Crypto.new().generate_random_bytes(1_000_000))");
    await host.until("client.stats().bytes_waiting > 2_000_000");
    await guest.kill();
  });

  test("show in the monitors for all clients together, and keep none alive", async (t) => {
    const table = await party(t, "tcp");
    const godot = await table.godot();
    const monitors = () => godot.get(MONITORS);
    await table.enter(godot, { udp: false });
    await godot.run(
      `vars.other = RoomletClient.new()
await vars.other.open(address, {game = "test"})`,
      { address: table.address() },
    );
    await eventually("the monitors show both clients", async () => {
      await godot.run('room.send(bytes("x".repeat(1000)), {to = "all"})');
      const now = await monitors();
      return (
        now["Clients on TCP or WebSocket"] === 1 &&
        now["Clients on UDP or WebTransport"] === 1 &&
        now["Round trip (ms)"] > 0 &&
        now["Bytes sent per second"] > 1000 &&
        now["Bytes received per second"] > 1000
      );
    });

    await godot.run('client.close(); vars.weak = weakref(vars.other); vars.erase("other")');
    await godot.until("vars.weak.get_ref() == null");
    await godot.until(`${MONITORS}.values()`, Array(9).fill(0));
  });
});
