// Measures how far from their moments the addon's ticks run, at several frame rates.
// Run it after `cargo build --workspace && npm run pretest:godot`: node bench/godot/ticks.js
import { test } from "node:test";
import { party } from "../../tests/godot/support/party.js";

// This rate divides no frame rate, so the ticks fall in every part of a frame.
const RATE = 23;
const TICKS = 200;
const MEASURE = `
  # A headless Godot otherwise sleeps for 7 ms in each frame.
  OS.low_processor_usage_mode_sleep_usec = 0
  await frames(30)
  var phase_ms = client._route.connection._mirror._tick_phase_us / 1000.0
  var errors := []
  for _tick in ${TICKS}:
    var due_ms = phase_ms + (await room.tick) * 1000.0 / ${RATE}
    errors.append(absf(client.now() + client._session.clock.one_way_ms() - due_ms))
  errors.sort()
  return errors`;

for (const fps of [30, 60, 144, 0]) {
  test(fps ? `${fps} frames a second` : "uncapped", async (t) => {
    const table = await party(t, "tcp");
    const godot = await table.godot({ fps });
    await table.enter(godot, { room: { tick_rate: RATE } });
    const errors = await godot.run(MEASURE);
    const at = (part) => errors[Math.ceil(part * TICKS) - 1].toFixed(2);
    t.diagnostic(`off by ${at(0.5)} ms at the median, ${at(0.95)} at p95, ${at(1)} at most`);
  });
}
