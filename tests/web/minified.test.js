import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { parseAst } from "vite";
import { world } from "../../clients/js/test/support/world.js";
import { until } from "./support/browser.js";

const withoutPlaces = (key, value) => (["start", "end"].includes(key) ? undefined : value);
const syntaxOf = (code) => JSON.parse(JSON.stringify(parseAst(code), withoutPlaces));

test("each built-in script is smaller than its source, and has the same syntax tree", async (t) => {
  const { relay } = await world(t, ["--admin", "127.0.0.1:0"]);
  const [admin] = await until("it serves", () => /(?<=metrics on )\S+/.exec(relay.log()));
  for (const [name, base] of [
    ["admin", admin],
    ["demo", `${relay.httpUrl}/`],
    ["demo/roomlet", `${relay.httpUrl}/roomlet/`],
  ]) {
    const folder = new URL(`../../platform-linux/${name}/`, import.meta.url);
    let served = 0;
    for (const file of readdirSync(folder).filter((file) => file.endsWith(".js"))) {
      const response = await fetch(base + file);
      // The client's files for Node are left out.
      if (response.status === 404) continue;
      const [code, source] = [await response.text(), readFileSync(new URL(file, folder), "utf8")];
      assert.ok(code.length < source.length, file);
      assert.deepEqual(syntaxOf(code), syntaxOf(source), file);
      served++;
    }
    assert.ok(served > 1, name);
  }
});
