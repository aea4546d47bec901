// Plays Squash in a headless Godot. The GDScript side is in clients/godot/tests/squash/.
import { startGodot } from "./godot.js";

export const NOTICE = 'scene.get_node("%Reconnecting").visible';

export const all = (players, ...wanted) =>
  Promise.all(players.map((player) => player.until(...wanted)));
export const click = (player, path) => player.run("click(ui(path))", { path });
export const say = (player, text) => player.run("say(text)", { text });

export function startSquash(t, options, project) {
  return startGodot(t, {
    project,
    scene: "res://squash/main.tscn",
    scope: "res://tests/squash/player.gd",
    args: Object.entries(options).map(([key, value]) => `--${key}=${value}`),
    fps: 30,
  });
}

export async function joinByCode(player, code) {
  await player.run('click(ui("Menu/%Code"))\nui("Menu/%Code").clear()\ntype_line(code)', { code });
}

export async function startMatch(host, players) {
  for (const player of players) await click(player, "Lobby/%Ready");
  await host.until('ui("Lobby/%Start").disabled', false);
  // From the ready button, with a gamepad.
  await host.run("tap_pad(JOY_BUTTON_DPAD_RIGHT)\nawait frames()\ntap_pad(JOY_BUTTON_A)");
  await all(players, "screens()", ["Hud"]);
}

/** Holds a player over a victim, until the host sees them there. */
export async function hover(player, host, victim, height = 2) {
  const name = await player.get("room.client.name");
  await host.run("hold_still(victim)", { victim });
  await player.run("hover(victim, height)", { victim, height });
  await host.until("is_over(who, victim, height)", true, { who: name, victim, height });
}

export async function stomp(player, host, victim) {
  await hover(player, host, victim);
  const [name, points] = await player.get("await drop()");
  // The next stomp may be on this player, whom the host must not still see in the air.
  await host.until("body(who).position.y < 0.1", true, {
    who: await player.get("room.client.name"),
  });
  return { name, points };
}

/** Without the newest, which the host may not have saved yet. */
export async function someCreeps(player) {
  await player.until("creeps().size() >= 3");
  return player.get("creeps().slice(0, -1)");
}
