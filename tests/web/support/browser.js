import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** A name for the loopback address that the browser does not trust as it does localhost. */
export const PLAIN_HOST = "tag.test";

/** Chromium logs each try that finds no server. */
export const FAILED_TRY = /^WebSocket connection to .* failed|^Failed to establish a connection to/;

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = ["chromium", "chromium-browser"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const path = process.env.CHROMIUM || paths.find(existsSync);
  if (!path) throw new Error("Chromium is not on PATH: install it, or set CHROMIUM");
  return path;
}

/** Starts a headless Chromium that can reach nothing but loopback and `hosts`. */
export function launchBrowser(...hosts) {
  const allowed = ["127.0.0.1", "::1", "localhost", ...hosts].map((host) => `EXCLUDE ${host}`);
  return chromium.launch({
    executablePath: findChromium(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-proxy-server",
      `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, ${allowed.join(", ")}`,
    ],
  });
}

/** Resolves to the first truthy result of `check`. */
export async function until(what, check, timeoutMs = 15_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

/** Playwright keeps every page visible, so this does to a page what hiding its tab would. */
export function setHidden(page, hidden) {
  return page.evaluate((hidden) => {
    if (hidden) {
      const waiting = [];
      const request = window.requestAnimationFrame;
      window.requestAnimationFrame = (callback) => waiting.push(callback);
      window.resumeFrames = () => {
        window.requestAnimationFrame = request;
        for (const callback of waiting) requestAnimationFrame(callback);
      };
    } else {
      window.resumeFrames();
    }
    Object.defineProperties(document, {
      hidden: { value: hidden, configurable: true },
      visibilityState: { value: hidden ? "hidden" : "visible", configurable: true },
    });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
}

/** Does to a page what the setting "block all cookies" would. */
export function blockSiteData(page) {
  return page.addInitScript(() => {
    const get = () => {
      throw new DOMException("Access is denied for this document.", "SecurityError");
    };
    Object.defineProperties(window, { localStorage: { get }, sessionStorage: { get } });
  });
}

/** Resolves to `touch(type, ...fingers)`. A `touchEnd` names the fingers that lift, or none for all. */
export async function touchScreen(page) {
  const devtools = await page.context().newCDPSession(page);
  return (type, ...touchPoints) => devtools.send("Input.dispatchTouchEvent", { type, touchPoints });
}
