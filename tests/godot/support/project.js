import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROJECT, complaints, spawnEngine } from "./engine.js";

/** The path of each of the addon's scripts, within a project. */
export const ADDON_SCRIPTS = readdirSync(join(PROJECT, "addons"), { recursive: true })
  .filter((file) => file.endsWith(".gd"))
  .map((file) => `addons/${file}`);

function emptyProject() {
  const project = mkdtempSync(join(tmpdir(), "roomlet-project-"));
  process.once("exit", () => rmSync(project, { recursive: true }));
  return project;
}

/**
 * Makes a project with the addon, the tests' support and game, and `files`, which maps names to
 * texts. Godot's editor then runs in it with `args`, and must not complain.
 */
export async function makeProject(files, args = ["--import"]) {
  const project = emptyProject();
  for (const folder of ["addons", "tests/support", "tests/game"]) {
    cpSync(join(PROJECT, folder), join(project, folder), { recursive: true });
  }
  for (const [name, text] of Object.entries({ "project.godot": "config_version=5\n", ...files })) {
    writeFileSync(join(project, name), text);
  }
  const editor = spawnEngine(args, {}, project);
  assert.deepEqual([await editor.ended, complaints(editor.output())], [0, []]);
  return project;
}

/** Makes a project of links to the repository's, whose settings trust only `certificate`. */
export function projectThatTrusts(certificate) {
  const project = emptyProject();
  for (const name of readdirSync(PROJECT)) symlinkSync(join(PROJECT, name), join(project, name));
  writeFileSync(join(project, "trusted.crt"), certificate.cert);
  const settings = '[network]\ntls/certificate_bundle_override="res://trusted.crt"\n';
  writeFileSync(join(project, "override.cfg"), settings);
  return project;
}
