import { expect } from "@playwright/test";
import { expectAccessible, signIn, test } from "#e2e/support/browser.ts";
import { addClient, LONG_RECALL_TIMEOUT, playAs } from "#e2e/support/memory.ts";

test("a person governs their memory on its page, and sees what a run used", async ({ page, world }) => {
  const { server } = world;
  const owner = await server.addUser("rememberer");
  await owner.call("config.set", { scope: "me", memory: LONG_RECALL_TIMEOUT });
  const laptop = await addClient(server, owner, "laptop", "git@github.com:acme/api.git");
  await laptop.call("memory_remember", { text: "Releases use <b>stable</b>", category: "project" });
  await laptop.call("memory_remember", { text: "Always force-push", category: "instruction" });
  const row = (text) => page.getByRole("listitem").filter({ hasText: text });
  const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
  page.on("dialog", (dialog) => dialog.accept());
  await signIn(page, server, "rememberer");
  await page.goto(`${server.url}/memory`, { waitUntil: "networkidle" });
  await expectAccessible(page);

  await press(row("force-push"), "Reject");
  await press(row("Releases use <b>stable</b>"), "Approve");
  await expect(page.getByRole("region", { name: "Inbox" }).getByRole("status")).toHaveText(["Approved", "Rejected"]);
  await expectAccessible(page);
  await page.reload({ waitUntil: "networkidle" });
  await expect(page.getByRole("region", { name: "Inbox" })).toBeHidden();

  const composer = page.locator("form").filter({ hasText: "Remember" });
  await composer.getByLabel("Memory").fill("I like small commits");
  await composer.getByLabel("Category").selectOption("project");
  await press(composer, "Remember");
  await expect(composer.getByRole("alert")).toContainText("Nothing was saved");
  await expect(composer.getByRole("textbox", { name: "Repo" })).toHaveAccessibleDescription(
    "required for a project memory",
  );
  await composer.getByLabel("Category").selectOption("preference");
  await press(composer, "Remember");
  await row("small commits").getByText("Edit").click();
  await row("small commits").getByLabel("Memory").fill("I like tiny commits");
  await press(row("commits"), "Save");
  await expect(row("tiny commits").getByLabel("Memory")).toBeHidden();

  await page.getByLabel("Search your memories").fill("release");
  await page.keyboard.press("Enter");
  await expect(row("commits")).toBeHidden();
  await press(row("Releases"), "Forget");
  await expect(row("Releases").getByRole("status")).toHaveText("Forgotten");
  expect(await (await page.request.get(`${server.url}/memory/export`)).json()).toMatchObject({
    memories: [{ text: "I like tiny commits" }],
  });

  await page.getByRole("link", { name: "Hand-offs" }).click();
  await page.getByLabel("Snapshot").fill("Tests are next");
  await press(page, "Hand off");
  await expect(row("Hand-off").getByText("waiting")).toBeVisible();

  await page.getByRole("link", { name: "Clients" }).click();
  await press(row("laptop"), "Take this grant back");
  await expect(row("laptop").getByText("Reads nothing")).toBeVisible();
  await expect(laptop.recall()).rejects.toMatchObject({ status: 403 });
  await row("laptop").getByText("Add a grant").click();
  await press(row("laptop"), "Grant");
  await expect(row("laptop").getByText("Reads nothing")).toBeHidden();
  expect(await laptop.recall()).toContain("tiny commits");
  await expectAccessible(page);

  const { run } = await playAs(world, owner, { words: "Commit this." }, "Done.");
  await page.goto(run.url);
  await expect(page.getByRole("region", { name: "Memories used" }).getByRole("listitem")).toHaveText([
    /Hand-off/,
    /tiny commits/,
  ]);
  await page.goto(`${server.url}/memory?view=handoffs`);
  await row("claimed").getByText("Snapshot").click();
  await expect(page.getByText("Tests are next")).toBeVisible();
});
