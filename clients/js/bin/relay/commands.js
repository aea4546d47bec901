// The commands for one relay.

import {
  PLAYER_COLUMNS,
  ROOM_COLUMNS,
  changeLine,
  print,
  printList,
  printRecord,
} from "../format.js";
import { readJsonText } from "../input.js";
import { ban, unban } from "./bans.js";

/** @import { Command } from "../arguments.js" */
/** @import { Operator } from "../../src/operator.js" */

/** @typedef {{ operator: Operator, address: string, ticket: string }} Relay */

const IDENTITY = ["account", "address", "device"];
const ROOM_SWITCHES = ["standing", "dedicated", "host-only", "guarded", "private", "locked"];

/** @type {Record<string, Command<Relay>>} */
export const RELAY_COMMANDS = {
  rooms: {
    flags: ["json"],
    run: async ({ operator }, { json }) => printList(await operator.rooms(), ROOM_COLUMNS, json),
  },
  players: {
    flags: ["json"],
    run: async ({ operator }, { json }) =>
      printList(await operator.players(), PLAYER_COLUMNS, json),
  },
  watch: { flags: ["json"], run: watch },
  kick: {
    operand: "PLAYER",
    flags: ["reason"],
    run: ({ operator }, flags, player) => operator.kick(player, flags),
  },
  ban: { needsOneOf: IDENTITY, flags: ["reason", "seconds"], run: ban },
  unban: { needsOneOf: IDENTITY, run: unban },
  close: {
    operand: "ROOM",
    flags: ["reason"],
    run: ({ operator }, flags, room) => operator.closeRoom(room, flags),
  },
  announce: {
    operand: "TEXT",
    flags: ["game", "room"],
    numbers: ["room"],
    run: ({ operator }, flags, text) => operator.announce(text, flags),
  },
  open: {
    operand: "NAME",
    needs: ["game"],
    flags: ["code", "max-players", "cell-size", "tick-rate", "json", ...ROOM_SWITCHES],
    run: async ({ operator }, { json, ...options }, name) =>
      printRecord(await operator.open(name, options), ROOM_COLUMNS, json),
  },
  export: {
    operand: "ROOM",
    run: async ({ operator }, _, room) => print(JSON.stringify(await operator.exportState(room))),
  },
  restore: {
    operand: "ROOM",
    flags: ["file"],
    run: async ({ operator }, { file }, room) =>
      operator.restoreState(room, JSON.parse(await readJsonText("an export", file))),
  },
};

/** @param {Relay} relay @param {{ json: boolean }} flags */
async function watch({ operator }, { json }) {
  const picture = await operator.watch();
  /** @param {string} event @param {object} record */
  const show = (event, record) =>
    print(json ? JSON.stringify({ event, ...record }) : changeLine(event, record));
  for (const room of picture.rooms.values()) show("roomChanged", room);
  for (const player of picture.players.values()) show("playerChanged", player);
  for (const event of /** @type {const} */ ([
    "roomChanged",
    "roomGone",
    "playerChanged",
    "playerGone",
  ])) {
    picture.on(event, (record) => show(event, record));
  }
  operator.client.on("reconnecting", () => console.error("Connection lost. Reconnecting…"));
  operator.client.on("reconnected", () => console.error("Reconnected."));
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => operator.close());
  const error = await new Promise((resolve) => operator.client.on("closed", resolve));
  if (error) throw error;
}
