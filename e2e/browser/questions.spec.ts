import { expect } from "@playwright/test";
import { expectAccessible, waitForHydration } from "#e2e/support/browser.ts";
import { start, test } from "#e2e/support/dashboard.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { call } from "#features/demo/scripted/script.ts";

test("a question and a plan are answered in the chat and on the run's page", async ({ page, world }) => {
  const { id, thread, requests } = await start(
    world,
    { mode: "plan" },
    call("ask_user", { question: "Should `sum` accept strings?", options: ["Numbers only", "<b>Both</b>"] }),
    call("submit_plan", { plan: "## Fix the sum\n\n1. Change `a - b` to `a + b`.\n2. Run the check." }),
    call("submit_plan", { plan: "## Fix and test the sum" }),
    "Done.",
  );

  await page.goto(`${world.server.url}/chat/${thread}`);
  await waitForHydration(page);
  const option = page.getByRole("button", { name: "<b>Both</b>" });
  await expect(option).toBeVisible();
  await expectAccessible(page);
  await option.click();
  await expect(page.getByRole("heading", { name: "Fix the sum" })).toBeVisible();

  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto(`${world.server.url}/runs/${id}`);
  await waitForHydration(page);
  await expectAccessible(page);
  await page.getByLabel("Comments on the plan").fill("Add a test.");
  await page.getByRole("button", { name: "Send back" }).click();
  await expect(page.getByRole("heading", { name: "Fix and test the sum" })).toBeVisible();
  await page.getByRole("button", { name: "Approve the plan" }).dblclick();

  expect(await world.admin.ended(id)).toMatchObject({ status: "succeeded", mode: "default" });
  const expected = ["<b>Both</b>", "Add a test.", "approved the plan"];
  expect(resultsIn(requests.at(-1))).toEqual(expected.map((text) => expect.stringContaining(text)));
  await page.goto(`${world.server.url}/chat/${thread}`);
  await expect(page.getByRole("list", { name: "Turns" })).toContainText(/accept strings.*Both.*Add a test.*Done/s);
});
