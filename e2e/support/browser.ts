import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { SAMPLE_FILES } from "./files.ts";
import { startWorld } from "./world.ts";

/** The repo's own rules, which hold the calls that `writeOutside` makes whatever a test puts in config.yaml. */
const RULES = JSON.stringify({ permission: { external_directory: { "/opt/*.txt": "ask" } } });

/** Playwright's `test`, with one world shared by all the tests of a project. */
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

const sessions = new Map();

/** Signs in as `user`, or as the first admin by default. Only the first time takes a one-time link. */
export async function signIn(page, server, user) {
  const [context, key] = [page.context(), `${server.home} ${user}`];
  await context.clearCookies();
  if (sessions.has(key)) return context.addCookies(sessions.get(key));
  await page.goto((await server.admin.call("login", { user })).link);
  await page.waitForURL((url) => url.pathname !== "/login");
  sessions.set(key, await context.cookies());
}

/** Expects axe to find nothing wrong with the page as it is now. */
export async function expectAccessible(page, about) {
  // The legacy mode opens no second page. It only misses frames from other origins, and there are none.
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
  const { violations } = await axe.analyze();
  expect
    .soft(
      violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
      about,
    )
    .toEqual([]);
}
