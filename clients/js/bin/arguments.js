// Reads the command line, and checks it against a table of commands.

import { parseArgs } from "node:util";

/** @typedef {Record<string, any>} Flags */

/**
 * @template Target
 * @typedef {object} Command
 * @property {string} [operand] Its name in the help. An ACCOUNT becomes the flag `account`.
 * @property {string[]} [flags] Those that it may have.
 * @property {string[]} [needs] The flags that it must have.
 * @property {string[]} [needsOneOf]
 * @property {string[]} [numbers] Flags that are numbers in this command, and text in others.
 * @property {(target: Target, flags: any, operand: any) => Promise<unknown>} run
 */

/** @param {string} text */
const words = (text) => text.split(" ");

const NUMBER_OPERANDS = ["PLAYER", "ROOM"];
const NUMBER_FLAGS = words(
  "seconds max-players cell-size tick-rate if-version top around ago teams team-size range widen max-range",
);
const TEXT_FLAGS = [
  ...words("ticket-file game-version account address device reason game room code file search"),
  ...words("keep better period mode ladder properties"),
];
const SWITCHES = words(
  "json standing dedicated host-only guarded private public locked players-write host-migration",
);

export class UsageError extends Error {}

/** @param {string} name @param {string} text */
function wholeNumber(name, text) {
  // A longer number could become Infinity, which JSON writes as if the flag were absent.
  if (/^\d{1,300}$/.test(text.trim())) return Number(text);
  throw new UsageError(`${name} must be a whole number, not "${text}".`);
}

/** @returns {{ values: Flags, positionals: string[] }} */
export function readArguments() {
  /** @type {import("node:util").ParseArgsConfig["options"]} */
  const options = { help: { type: "boolean", short: "h" } };
  for (const flag of SWITCHES) options[flag] = { type: "boolean" };
  for (const flag of [...TEXT_FLAGS, ...NUMBER_FLAGS]) options[flag] = { type: "string" };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(/** @type {Error} */ (error).message.replace(/\.\s.*/s, "."));
  }
}

/** @param {string} name @param {Command<any>} command @param {Flags} flags @param {string[]} common */
function checkFlags(name, { flags: optional = [], needs = [], needsOneOf = [] }, flags, common) {
  const known = [...optional, ...needs, ...needsOneOf, ...common];
  const stray = Object.keys(flags).find((flag) => !known.includes(flag));
  if (stray) throw new UsageError(`${name} has no --${stray}.`);
  const missing = needs.find((flag) => !flags[flag]);
  if (missing) throw new UsageError(`${name} needs --${missing}.`);
  if (needsOneOf.length && !needsOneOf.some((flag) => flags[flag])) {
    const all = needsOneOf.map((flag) => `--${flag}`);
    throw new UsageError(`${name} needs ${all.slice(0, -1).join(", ")} or ${all.at(-1)}.`);
  }
}

/** The flags as the APIs name them: `--team-size` is `teamSize`. @param {Flags} flags @param {string[]} numbers */
function convert(flags, numbers) {
  const entries = Object.entries(flags).map(([flag, value]) => [
    flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
    numbers.includes(flag) ? wholeNumber(`--${flag}`, value) : value,
  ]);
  return Object.fromEntries(entries);
}

/**
 * Returns a function that runs the command on a relay or a hub.
 * @template Target
 * @param {Record<string, Command<Target>>} commands @param {string[]} typedWords @param {Flags} flags
 * @param {string[]} [common] Flags that all of these commands take.
 */
export function readCommand(commands, [typed = "", ...operands], flags, common = []) {
  const name = typed.toLowerCase();
  if (!Object.hasOwn(commands, name)) {
    throw new UsageError(`Give an address, and then one of: ${Object.keys(commands).join(", ")}.`);
  }
  const { operand, numbers = [], run } = commands[name];
  const isAboutAccount = operand === "ACCOUNT";
  checkFlags(name, commands[name], flags, isAboutAccount ? [...common, "account"] : common);
  const options = convert(flags, [...NUMBER_FLAGS, ...numbers]);
  let text = operands.join(" ");
  if (isAboutAccount) {
    if (text && "account" in options) throw new UsageError(`${name} takes one account.`);
    text = options.account ??= text;
  }
  if (operand && !text) throw new UsageError(`${name} needs its ${operand}.`);
  if (!operand && text) throw new UsageError(`${name} takes only flags.`);
  const value = operand && NUMBER_OPERANDS.includes(operand) ? wholeNumber(operand, text) : text;
  return (/** @type {Target} */ target) => run(target, options, value);
}
