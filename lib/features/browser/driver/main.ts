// Runs in the sandbox, and keeps one Chromium open between the tool's calls. Its argument is the path of Chromium.
import { createRequire } from "node:module";
import type { Browser } from "playwright-core";
import { messageOf } from "#core/errors.ts";
import { readLines, writeLine } from "#core/json-lines.ts";
import { type Action, type Outcome, PLAYWRIGHT } from "../actions.ts";
import { Tabs } from "./tabs.ts";

const { chromium }: typeof import("playwright-core") = createRequire(PLAYWRIGHT)(PLAYWRIGHT);

let open: { browser: Browser; tabs: Tabs } | undefined;

async function launch(): Promise<{ browser: Browser; tabs: Tabs }> {
  const browser = await chromium.launch({
    executablePath: process.argv[2],
    // Chromium never sends loopback addresses to a proxy that is named in this way.
    args: [`--proxy-server=${process.env.HTTP_PROXY}`, "--disable-gpu"],
  });
  // Chromium has a trust store of its own, which lacks the proxy's authority and a dev server's own certificate.
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ignoreHTTPSErrors: true });
  return { browser, tabs: new Tabs(context) };
}

async function perform(action: Action): Promise<Outcome> {
  if (!open?.browser.isConnected()) open = await launch();
  return open.tabs.perform(action);
}

// Models often stop a dev server with `pkill node`.
process.title = "browser-driver";
readLines<Action>(process.stdin, async (action) => {
  const failure = (error: unknown): Outcome => ({ text: messageOf(error).slice(0, 2000), isError: true });
  writeLine(process.stdout, await perform(action).catch(failure));
});
process.stdin.on("end", () => process.exit());
