// Holds the client to the oldest browsers that its manual names, by MDN's compatibility data.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Linter } from "eslint";
import ts from "typescript";
import { manual } from "./support/manual.js";

const { api, javascript } = createRequire(import.meta.url)("@mdn/browser-compat-data");

const [, chrome, firefox, safari] =
  /at least Chrome (\d+), Firefox (\d+) or Safari ([\d.]+\d)/.exec(
    manual("docs/reference/javascript.md"),
  );
const OLDEST = { chrome, chrome_android: chrome, firefox, safari, safari_ios: safari };

/** The client works without these. */
const OPTIONAL = /^(Document\.wasDiscarded$|reportError$|WebTransport|WritableStream)/;

/** What ES2022 and earlier have that came late to some browser. Newer syntax does not parse. */
const LATE_SYNTAX = {
  StaticBlock: javascript.classes.static.initialization_blocks,
  "AwaitExpression:not(:function *)": javascript.operators.await.top_level,
  "Literal[regex.pattern=/\\(\\?<[=!]/]": javascript.regular_expressions.lookbehind_assertion,
};

const folder = fileURLToPath(new URL("../src/", import.meta.url));
const files = readdirSync(folder)
  .filter((name) => name.endsWith(".js") && name !== "node-socket.js")
  .map((name) => folder + name);
const program = ts.createProgram(files, {
  allowJs: true,
  lib: ["lib.esnext.full.d.ts"],
  types: [],
});
const checker = program.getTypeChecker();

function lacking(feature) {
  return Object.keys(OLDEST).filter((browser) => {
    const entries = [feature.__compat.support[browser]].flat();
    return !entries.some(
      ({ version_added: added, flags, prefix, alternative_name: otherName }) =>
        added &&
        !(flags || prefix || otherName) &&
        parseFloat(added.replace("≤", "")) <= Number(OLDEST[browser]),
    );
  });
}

/** The name and data of the built-in that an identifier means, if MDN lists it. */
function builtIn(node) {
  const declaration = checker.getSymbolAtLocation(node)?.declarations?.[0];
  if (!declaration || !program.isSourceFileDefaultLibrary(declaration.getSourceFile())) return;
  const name = node.text;
  const receiver = ts.isPropertyAccessExpression(node.parent) && node.parent.expression;
  if (!receiver || receiver === node || receiver.getText() === "globalThis") {
    return [name, javascript.builtins[name] ?? api[name] ?? api.Window[name]];
  }
  const type = checker.getApparentType(checker.getTypeAtLocation(receiver).getNonNullableType());
  // TypeScript's interfaces are not always named as MDN's are.
  const owners = [declaration.parent.name?.text, type.symbol?.name, receiver.getText()].map(
    (owner) => owner?.replace(/^Readonly|Constructor$/, "").replace(/^\w+\d+Array$/, "TypedArray"),
  );
  for (const owner of owners) {
    const members = javascript.builtins[owner] ?? api[owner];
    const feature = members?.[name] ?? members?.[`${name}_static`];
    if (feature?.__compat) return [`${owner}.${name}`, feature];
  }
}

test("the oldest browsers can parse the client", () => {
  const late = Object.keys(LATE_SYNTAX).filter((selector) => lacking(LATE_SYNTAX[selector]).length);
  const config = {
    languageOptions: { ecmaVersion: 2022 },
    rules: { "no-restricted-syntax": ["error", ...late] },
  };
  const faults = files.flatMap((file) =>
    new Linter()
      .verify(program.getSourceFile(file).text, config)
      .map(({ line, message }) => `${basename(file)}:${line}: ${message}`),
  );
  assert.deepEqual(faults, []);
});

test("the oldest browsers have each built-in that the client uses", () => {
  const used = new Map();
  const visit = (node) => {
    const [name, feature] = (ts.isIdentifier(node) && builtIn(node)) || [];
    if (feature?.__compat) used.set(name, feature);
    ts.forEachChild(node, visit);
  };
  for (const file of files) visit(program.getSourceFile(file));
  for (const name of ["WebSocket", "Array.at", "Object.fromEntries", "AbortSignal.reason"]) {
    assert.ok(used.has(name), `the search did not find ${name}`);
  }
  const faults = [...used]
    .filter(([name, feature]) => !OPTIONAL.test(name) && lacking(feature).length)
    .map(([name, feature]) => `${name} is too new for ${lacking(feature).join(", ")}`);
  assert.deepEqual(faults, []);
});
