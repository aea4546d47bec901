import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, createReadStream, existsSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { launchBrowser } from "../../web/support/browser.js";
import { quitAfter } from "./godot.js";
import { makeProject } from "./project.js";
import { Puppet } from "./puppet.js";

const ENGINE = fileURLToPath(new URL("../../../target/tools/godot-web", import.meta.url));
const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };

// The browser draws without a GPU, so the game is tiny and slow.
const FILES = {
  "project.godot": `config_version=5
[application]
run/main_scene="res://tests/game/game.tscn"
run/main_loop_type="WebPuppet"
run/max_fps=20
[rendering]
renderer/rendering_method="gl_compatibility"
`,
  "main_loop.gd": 'class_name WebPuppet\nextends "res://tests/support/web_puppet.gd"\n',
  // This is "Export selected scenes", with the filter that docs/reference/godot.md gives.
  "export_presets.cfg": `[preset.0]
name="Web"
platform="Web"
runnable=true
export_filter="scenes"
export_files=PackedStringArray("res://tests/game/game.tscn")
include_filter="addons/roomlet/*, tests/*, main_loop.gd"
exclude_filter=""
[preset.0.options]
variant/thread_support=false
`,
};

const PAGE = `<!doctype html>
<link rel="icon" href="data:," />
<canvas id="canvas" width="32" height="32"></canvas>
<script src="godot.js"></script>
<script>
  const config = { scene: "", scope: "res://tests/support/player.gd" };
  window.puppet = { config: JSON.stringify(config), requests: [] };
  new Engine({ executable: "godot", canvasResizePolicy: 0 }).startGame();
</script>`;

/** Exports the tests' game for the web, and starts a Chromium for it. */
export async function exportForWeb() {
  assert.ok(existsSync(join(ENGINE, "godot.wasm")), "no web engine: run scripts/get-godot-web");
  const project = await makeProject(FILES, ["--export-pack", "Web", "godot.pck"]);
  const browser = await launchBrowser();

  function serve(request, response) {
    if (request.url === "/") return response.setHeader("Content-Type", "text/html").end(PAGE);
    const file = join(request.url === "/godot.pck" ? project : ENGINE, request.url);
    response.setHeader("Content-Type", TYPES[extname(file)] ?? "application/octet-stream");
    createReadStream(file).pipe(response);
  }

  /** Runs the game at `url` in a tab with storage of its own, until the test ends. */
  async function visit(t, url) {
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    const tab = new Tab(page);
    quitAfter(t, tab);
    await page.exposeFunction("answer", (line) => tab.receive(line));
    await page.goto(url);
    await tab.run("pass");
    return tab;
  }

  return {
    visit,
    /** Gathers the game's files in a folder, and returns its path. */
    publish() {
      const folder = join(project, "site");
      cpSync(ENGINE, folder, { recursive: true });
      cpSync(join(project, "godot.pck"), join(folder, "godot.pck"));
      writeFileSync(join(folder, "index.html"), PAGE);
      return folder;
    },
    close: () => browser.close(),
    /** Serves the game, and visits it. With a `certificate`, the page is served over https. */
    async openTab(t, { host = "127.0.0.1", certificate } = {}) {
      const server = certificate
        ? https.createServer(certificate, serve)
        : http.createServer(serve);
      await once(server.listen(0, "127.0.0.1").unref(), "listening");
      return visit(t, `${certificate ? "https" : "http"}://${host}:${server.address().port}/`);
    },
  };
}

class Tab extends Puppet {
  constructor(page) {
    let output = "";
    page.on("console", (message) => (output += `${message.text()}\n`));
    page.on("pageerror", (error) => (output += `ERROR: ${error.message}\n`));
    const ended = Promise.race([once(page, "close"), once(page, "crash")]);
    super({ output: () => output, ended });
    this.page = page;
  }

  send(line) {
    // A page that has gone fails the wait for the answer.
    this.page.evaluate((line) => window.puppet.requests.push(line), line).catch(() => {});
  }

  async quit() {
    await this.page.close();
    this.checkOutput();
  }
}
