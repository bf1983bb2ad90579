import { test as base } from "@playwright/test";
import { SAMPLE_FILES } from "./files.ts";
import { startWorld } from "./world.ts";

/** The repo's own rules, which hold the calls that `writeOutside` makes whatever a test puts in config.yaml. */
const RULES = JSON.stringify({ permission: { external_directory: { "/opt/*.txt": "ask" } } });

/** Playwright's `test`, with one world shared by all the tests in a file. */
export const test = base.extend({
  world: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const world = await startWorld({ files: { ...SAMPLE_FILES, ".opencode/opencode.json": RULES } });
      await use(world);
      await world.stop();
    },
    { scope: "worker", timeout: 120_000 },
  ],
});

/** Waits until React has hydrated the page's text box. Before that, Enter inserts a line break and does not submit. */
export const waitForHydration = (page) =>
  page.waitForFunction(() => Object.keys(document.querySelector("textarea") ?? {}).some((key) => /^__react/.test(key)));

/** Signs in with a one-time link as `user`, or as the first admin by default. */
export async function signIn(page, server, user) {
  await page.context().clearCookies();
  await page.goto((await server.admin.call("login", { user })).link);
  await page.waitForURL((url) => url.pathname !== "/login");
}
