import { expect } from "@playwright/test";
import { expectAccessible, signIn, test } from "#e2e/support/browser.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { startOAuthTracker } from "#e2e/support/oauth-tracker.ts";
import { call } from "#features/demo/scripted/script.ts";

const button = (page, name) => page.getByRole("button", { name, exact: true });

async function audited(world, prefix) {
  const { entries } = await world.admin.call("audit.list");
  return entries.map(({ action }) => action).filter((action) => action.startsWith(prefix));
}

test("an admin adds a connector, and a member connects, uses and disconnects it", async ({ page, browser, world }) => {
  const tracker = await startOAuthTracker();
  const address = `${world.server.url}/settings/connectors`;
  const adminPage = await (await browser.newContext()).newPage();
  for (const each of [page, adminPage]) each.on("dialog", (dialog) => dialog.accept());
  await signIn(adminPage, world.server);
  await adminPage.goto(address, { waitUntil: "load" });
  await adminPage.getByLabel("Name", { exact: true }).fill("tracker");
  await adminPage.getByLabel("Address").fill("tracker");
  await button(adminPage, "Add connector").click();
  await expect(adminPage.getByText("expected an https:// address")).toBeVisible();
  await adminPage.getByLabel("Address").fill(` ${tracker.url} `);
  await button(adminPage, "Add connector").dblclick();
  await expect(button(adminPage, "Connect tracker")).toBeVisible();
  await expectAccessible(adminPage);

  const member = await world.server.addUser("connecting");
  await signIn(page, world.server, member.name);
  await page.goto(address);
  await expect(button(page, "Add connector")).toHaveCount(0);
  await button(page, "Connect tracker").click();
  await page.getByRole("link", { name: "Deny" }).click();
  await expect(page.getByText("Could not connect: access was not granted")).toBeVisible();
  await button(page, "Connect tracker").dblclick();
  await page.getByRole("link", { name: "ann", exact: true }).dblclick();
  await expect(page.getByText("connected, 2 tools")).toBeVisible();

  const { text, requests } = world.model.script(call("mcp__tracker__find", { id: 7 }), "Done.");
  await member.ask({ text });
  expect(resultsIn(requests.at(-1))).toEqual(["Ticket 7 of ann, by [secret]"]);

  await button(page, "Disconnect tracker").dblclick();
  await expect(button(page, "Connect tracker")).toBeVisible();
  await button(adminPage, "Remove tracker").dblclick();
  await expect(adminPage.getByText("Removed", { exact: true })).toBeVisible();
  expect(await audited(world, "connectors.")).toEqual(
    ["remove", "disconnect", "connect", "add"].map((verb) => `connectors.${verb}`),
  );
  await adminPage.context().close();
  tracker.close();
});

test("an admin chooses whether traces include prompts and outputs", async ({ page, world }) => {
  page.on("dialog", (dialog) => dialog.accept());
  await signIn(page, world.server);
  await page.goto(`${world.server.url}/settings/deployment`);
  await button(page, "Include them").click();
  await expect(button(page, "Leave them out")).toBeVisible();
  expect(await world.admin.call("traces.show")).toMatchObject({ collector: null, content: true });
  await button(page, "Leave them out").dblclick();
  await expect(button(page, "Include them")).toBeVisible();
  expect(await audited(world, "traces.")).toEqual(["traces.set", "traces.set"]);
});
