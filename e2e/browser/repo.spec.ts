import { expect } from "@playwright/test";
import { waitForHydration } from "#e2e/support/browser.ts";
import { test } from "#e2e/support/dashboard.ts";
import { createRepo } from "#e2e/support/files.ts";

test("a repo's page takes its settings, builds its environment and shows the log", async ({ page, world }) => {
  await world.server.cli(["repos", "add", "acme/site", createRepo({ ".switchboard.yaml": "checks: [make test]" })]);
  await page.goto(`${world.server.url}/settings/deployment`);
  await page.getByRole("link", { name: "acme/site" }).click();
  const environment = page.getByRole("region", { name: "Environment" });
  await expect(environment).toContainText("make test");
  await waitForHydration(page);

  const form = page.getByRole("form", { name: "Repo settings" });
  await form.getByLabel("Setup").fill("echo '<b>'$((6 * 7))");
  await form.getByLabel("Services").fill("npm start");
  await form.getByRole("button", { name: "Save" }).click();
  await expect(form.getByLabel("Services")).toHaveAccessibleDescription(/expected lines such as/);
  await form.getByLabel("Services").fill("");
  await form.getByRole("button", { name: "Save" }).click();
  await expect(environment).toContainText("6 * 7");

  await page.getByRole("button", { name: "Build now" }).click();
  const build = page.getByRole("region", { name: "Latest build" });
  await expect(build.getByText("ready", { exact: true })).toBeVisible({ timeout: 60_000 });
  await expect(build.getByRole("group", { name: "Build log" })).toContainText("<b>42");
});
