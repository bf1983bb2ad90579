import { expect } from "@playwright/test";
import { call } from "#features/demo/scripted/script.ts";
import { test as base, signIn } from "./browser.ts";

/** Signs the page in as the admin, and fails the test on any page error or Content Security Policy violation. */
export const test = base.extend({
  async page({ page, world }, use) {
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()));
    await signIn(page, world.server);
    await use(page);
    expect(problems).toEqual([]);
  },
});

/** Returns a tool call that writes outside the workspace, so that it needs approval. */
export const writeOutside = (name) => call("write", { path: `/opt/${name}.txt`, content: "notes" });

/** Returns a script step whose response is delayed until `release` is called. */
export function paused(response) {
  const { promise, resolve } = Promise.withResolvers();
  return { step: () => promise.then(() => response), release: resolve };
}

export async function start(world, input, ...script) {
  const { text, requests } = world.model.script(...script);
  return { ...(await world.admin.call("ask", { text, repo: "app", ...input })), requests };
}
