import { expect } from "@playwright/test";
import { test } from "#e2e/support/browser.ts";
import { bash, call, edit } from "#features/demo/scripted/script.ts";

test("a person signs in once, and reads their run on OpenCode beside another's on pi", async ({
  page,
  browser,
  world,
}) => {
  const [first, second] = [await world.server.addUser("first"), await world.server.addUser("second")];
  await first.call("config.set", { scope: "me", harness: { coding: "opencode" } });
  const { text } = world.model.script(
    call("read", { path: "src/sum.js" }),
    edit("src/sum.js", "a - b", "a + b"),
    bash("node check.mjs && git commit -qam Fix"),
    bash("git push origin HEAD:main"),
    bash("git push"),
    "The sum is fixed.",
  );
  const [own, other] = await Promise.all(
    [first, second].map((person) => person.ask({ text, repo: "app", channel: "team" })),
  );

  await page.goto(own.url);
  await expect(page).toHaveURL(/\/login/);
  await page.goto(first.link);
  await page.waitForURL((url) => url.pathname !== "/login");

  await page.goto(own.url);
  await expect(page.getByText("opencode harness (user scope)")).toBeVisible();
  await expect(page.getByText(/may push only its own branch/).first()).toBeVisible();
  await expect(page.getByText("The sum is fixed.").first()).toBeVisible();
  await page.goto(other.url);
  await expect(page.getByText("pi harness (defaults scope)")).toBeVisible();

  const stranger = await browser.newPage();
  await stranger.goto(first.link);
  await expect(stranger.getByText("That link has been used")).toBeVisible();
});
