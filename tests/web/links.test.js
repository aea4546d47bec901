// The manual's links lead somewhere, and so do the code's mentions of its pages.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
/** What was released is never edited, so it may name pages that have moved. */
const EDITABLE = ":!tests/released";

const git = (...args) =>
  execFileSync("git", args, { cwd: ROOT, encoding: "utf8" }).split("\n").filter(Boolean);
const list = (...patterns) =>
  git("ls-files", "--", ...patterns).filter((file) => existsSync(ROOT + file));

/** Only what git tracks counts, since a reader's clone has nothing else. */
const FILES = list();
const isTracked = (path) => FILES.some((file) => file === path || file.startsWith(`${path}/`));

/** A page's text without its blocks of code. */
const prose = (page) => readFileSync(ROOT + page, "utf8").replace(/^ *(`{3,})[^]*?^ *\1/gm, "");

/** The targets of a page's links and images, written in line or as `[name]: target`. */
function linksIn(page) {
  const text = prose(page).replace(/`[^`]*`/g, "");
  const links = text.matchAll(/\]\(([^\s)]+)|^\[[^\]]+\]: +(\S+)/gm);
  return [...links].map(([, inLine, named]) => inLine ?? named);
}

/** The anchors that GitHub gives a page's headings. It numbers those that repeat. */
function anchorsIn(page) {
  const names = [...prose(page).matchAll(/^#+ +(.+)/gm)].map(([, heading]) =>
    heading
      .replace(/\]\([^)]*\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((other) => other === name).length;
    return earlier ? `${name}-${earlier}` : name;
  });
}

function resolves(page, link) {
  const [path, anchor] = link.split("#").map(decodeURIComponent);
  const target = path ? posix.join(posix.dirname(page), path).replace(/\/$/, "") : page;
  if (target !== "." && !isTracked(target)) return false;
  return !anchor || !target.endsWith(".md") || anchorsIn(target).includes(anchor);
}

test("every relative link in a Markdown file leads to a tracked file and one of its headings", () => {
  const links = list("*.md", EDITABLE)
    .flatMap((page) => linksIn(page).map((link) => [page, link]))
    .filter(([, link]) => !URL.canParse(link));
  assert.ok(links.length, "no link was found");
  const broken = links.filter(([page, link]) => !resolves(page, link));
  assert.deepEqual(
    broken.map((pair) => pair.join(": ")),
    [],
  );
});

test("every page of the manual that a tracked file names exists", () => {
  // Each line is FILE:LINE:PAGE.
  const mentions = git("grep", "-InoE", "docs/[A-Za-z0-9_/-]+\\.md", "--", EDITABLE);
  const stale = mentions.filter((mention) => !isTracked(mention.split(":").at(-1)));
  assert.deepEqual(stale, []);
});
