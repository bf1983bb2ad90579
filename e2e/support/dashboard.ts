import { expect } from "@playwright/test";
import { call } from "#features/demo/scripted/script.ts";
import { test as base, signIn } from "./browser.ts";

/** The page is signed in as the admin, and must raise no error and break no policy. */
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

/** A call that the gate holds. */
export const outside = (name) => call("write", { path: `/opt/${name}.txt`, content: "notes" });

/** A step that the model holds back until `release` is called. */
export function paused(answer) {
  const { promise, resolve } = Promise.withResolvers();
  return { step: () => promise.then(() => answer), release: resolve };
}

export async function start(world, input, ...script) {
  const { text, requests } = world.model.script(...script);
  return { ...(await world.admin.call("ask", { text, repo: "app", ...input })), requests };
}
