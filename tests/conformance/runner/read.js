// Turns the text of a file of scenarios into steps.
// docs/internals/conformance.md describes the format.
import assert from "node:assert/strict";

const SERVERS = ["relay", "hub", "cluster"];
const CHOICE = /<(?:(\d+)\.\.(\d+)|([^<>]*\|[^<>]*))>/g;

/**
 * Returns a list of `{ file, name, on, flags, steps }`. A step is `{ place, text, items }`, and its
 * `items` are the texts of the lines that are indented under it.
 */
export function readScenarios(file, text) {
  const setups = new Map();
  const scenarios = [];
  for (const block of outline(file, text)) {
    const [, kind, name] = /^(scenario|setup): (.+)$/.exec(block.text) ?? [];
    assert.ok(kind, `${block.place}: expected "scenario:" or "setup:"`);
    const lines = block.lines.flatMap((line) => {
      const setup = /^use (.+)$/.exec(line.text)?.[1];
      assert.ok(!setup || setups.has(setup), `${line.place}: no such setup comes before this`);
      return setups.get(setup) ?? line;
    });
    if (kind === "setup") setups.set(name, lines);
    else scenarios.push({ file, ...toScenario(name, lines) });
  }
  return scenarios;
}

/** The lines as a tree, by their indentation. A line goes on while a bracket is open. */
function outline(file, text) {
  const open = [{ indent: -1, text: "", lines: [] }];
  for (const [index, raw] of text.split(/\r?\n/).entries()) {
    if (/^\s*(#|$)/.test(raw)) continue;
    if (hasOpenBracket(open.at(-1).text)) {
      open.at(-1).text += ` ${raw.trim()}`;
      continue;
    }
    const place = `${file}:${index + 1}`;
    const line = { place, indent: raw.search(/\S/), text: raw.trim(), lines: [] };
    while (open.at(-1).indent >= line.indent) open.pop();
    open.at(-1).lines.push(line);
    open.push(line);
  }
  assert.ok(!hasOpenBracket(open.at(-1).text), `${open.at(-1).place}: a bracket is not closed`);
  return open[0].lines;
}

function hasOpenBracket(text) {
  const bare = text.replace(/"(\\.|[^"\\])*"/g, "");
  return bare.split(/[[{]/).length > bare.split(/[\]}]/).length;
}

function toScenario(name, lines) {
  const scenario = { name, on: ["relay", "hub"], flags: [], steps: [] };
  for (const { place, text, lines: under } of lines) {
    const [, setting, words] = /^(on|flags): (.+)$/.exec(text) ?? [];
    if (setting) {
      scenario[setting] = words.split(" ");
      const isKnown = scenario.on.every((servers) => SERVERS.includes(servers));
      assert.ok(isKnown, `${place}: "on:" takes ${SERVERS.join(", ")}`);
    } else {
      const items = under.flatMap((line) => expand(line.text));
      for (const each of expand(text)) scenario.steps.push({ place, text: each, items });
    }
  }
  assert.ok(scenario.steps.length, `"${name}" has no steps`);
  return scenario;
}

/** A line with `<a|b>` or `<1..3>` is one line for each choice. Several choices advance together. */
function expand(text) {
  const lists = [...text.matchAll(CHOICE)].map(
    ([, first, last, words]) =>
      words?.split("|") ?? Array.from({ length: last - first + 1 }, (_, n) => Number(first) + n),
  );
  if (!lists.length) return [text];
  const isEven = lists.every((list) => list.length && list.length === lists[0].length);
  assert.ok(isEven, `the choices differ in number: ${text}`);
  return lists[0].map((_, index) => {
    let list = 0;
    return text.replace(CHOICE, () => lists[list++][index]);
  });
}
