import { expect } from "@playwright/test";
import { expectAccessible, signIn, test } from "#e2e/support/browser.ts";
import { edit } from "#features/demo/scripted/script.ts";

test("a comparison's page fills in as its runs end, with each check and diff", async ({ page, world }) => {
  const watching = Promise.withResolvers();
  const { text } = world.model.script(async ({ wire }) => {
    await watching.promise;
    return wire === "openai-chat" ? edit("src/sum.js", "a - b", "a + b") : { text: "The sum is **fine**." };
  }, "Done.");
  const cell = ["pi:messages/m", "opencode:chat/m"];
  const { url } = await world.admin.call("compare", {
    text: `Fix the sum (${text})`,
    repo: "app",
    cell,
    repeat: 2,
    check: "node check.mjs | grep passed",
  });
  await signIn(page, world.server);
  await page.goto(url);
  watching.resolve();

  await expect(page.getByRole("row", { name: /^pi:m/ })).toContainText("0 of 2");
  await expect(page.getByRole("row", { name: /^opencode:m/ })).toContainText("2 of 2");
  await expect(page.getByRole("article").last()).toContainText("a + b");
  await expect(page.getByRole("article").first()).toContainText("The sum is fine.");
  await expectAccessible(page);

  const [run] = (await world.admin.call("runs.list", { text })).runs;
  await page.goto(`${world.server.url}/chat`);
  await expect(page.getByRole("main")).not.toContainText(`(${text})`);
  await page.goto(run.url);
  await expect(page.getByText("harness (request scope)")).toBeVisible();
  await page.getByRole("link", { name: "See the comparison" }).click();
  await expect(page).toHaveURL(url);
});
