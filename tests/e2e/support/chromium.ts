/** Headless Chromium, driven by Playwright. */
import { chromium } from "playwright-core";
import { apt, which } from "./install.ts";

/** Without these Chromium calls its makers at every start. */
const OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

/** The browser's path: `CHROMIUM`, else the one on PATH, else Debian's, which is installed first. */
export async function chromiumPath() {
  const found = Deno.env.get("CHROMIUM") ?? which("chromium") ?? which("chromium-browser");
  if (found) return found;
  await apt("chromium");
  return "/usr/bin/chromium";
}

/** Starts a browser with an empty profile, for `await using`. */
export async function launchChromium() {
  return await chromium.launch({
    executablePath: await chromiumPath(),
    args: ["--disable-gpu", ...OFFLINE],
    timeout: 180_000,
  });
}
