import { expect } from "@playwright/test";
import { signIn, waitForHydration } from "#e2e/support/browser.ts";
import { test } from "#e2e/support/dashboard.ts";

const button = (within, name) => within.getByRole("button", { name, exact: true });
const auditOf = async ({ admin }, action) => (await admin.call("audit.list", { action })).entries;

test("a budget is set in a form, and /costs and /start show what is left", async ({ page, world }) => {
  const { url } = world.server;
  const person = await world.server.addUser("thrifty");
  await person.ask({ text: world.model.script({ text: "Done.", usage: { input: 0, output: 60_000 } }).text });
  await page.goto(`${url}/start`);
  await expect(page.getByText("Runs may spend $500 a month in all")).toBeVisible();

  await page.goto(`${url}/settings/deployment`);
  await waitForHydration(page);
  const section = page.getByRole("region", { name: "Budgets" });
  await section.getByLabel("Whose budget").fill("person:thrifty");
  await section.getByLabel("Dollars a month").fill("lots");
  await button(section, "Set budget").click();
  await expect(section.getByLabel("Dollars a month")).toHaveAccessibleDescription(/expected/);
  await section.getByLabel("Dollars a month").fill("$1");
  await button(section, "Set budget").dblclick();
  await expect(section.getByRole("listitem").filter({ hasText: "person:thrifty" })).toContainText("$1 a month");
  expect(await auditOf(world, "budgets.set")).toHaveLength(1);

  await page.goto(`${url}/costs`);
  const row = page.getByRole("group", { name: "Budgets" }).getByRole("listitem").filter({ hasText: "thrifty" });
  await expect(row).toContainText(/running low\$0\.10 left of \$1/);

  await page.goto(`${url}/settings/deployment`);
  await waitForHydration(page);
  await button(section, "Reset").dblclick();
  await expect.poll(() => auditOf(world, "budgets.unset")).toHaveLength(1);
});

test("a person deletes their thread, and an admin erases them", async ({ page, world }) => {
  const { url } = world.server;
  page.on("dialog", (dialog) => dialog.accept());
  const person = await world.server.addUser("leaver");
  const { id, thread } = await person.ask({ text: world.model.script("A secret.").text });
  await signIn(page, world.server, "leaver");
  await page.goto(`${url}/chat/${thread}`);
  await waitForHydration(page);
  await button(page, "Delete thread").dblclick();
  await expect(page).toHaveURL(`${url}/chat`);
  await expect(page.getByText("No threads yet").first()).toBeVisible();
  await expect(person.call("runs.get", { id })).rejects.toMatchObject({ status: 404 });

  await signIn(page, world.server);
  await page.goto(`${url}/settings/deployment`);
  await waitForHydration(page);
  const row = page.getByRole("region", { name: "People" }).getByRole("listitem").filter({ hasText: "leaver" });
  await row.locator("summary").click();
  await button(row, "Disable").click();
  await expect(button(row, "Erase their data")).toBeVisible();
  await button(row, "Erase their data").dblclick();
  await expect(row.getByText("Erased", { exact: true })).toBeVisible();
  expect(await auditOf(world, "users.erase")).toHaveLength(1);
  expect((await world.admin.call("users.list")).users.filter(({ name }) => /leaver|erased/.test(name))).toEqual([]);
});
