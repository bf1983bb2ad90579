import { expect } from "@playwright/test";
import { signIn, test } from "#e2e/support/browser.ts";
import { startScript } from "#e2e/support/runs.ts";
import { call } from "#features/demo/scripted/script.ts";

test("the inbox reaches a person through the tab and a notification, and a thread is handed on", async ({
  page,
  world,
}) => {
  const { server } = world;
  const [ann, bob] = [await server.addUser("ann"), await server.addUser("bob")];
  // A headless browser shows no notifications and always has the focus.
  await page.addInitScript(() => {
    globalThis.notified = [];
    document.hasFocus = () => false;
    globalThis.Notification = class {
      static permission = "default";
      static async requestPermission() {
        globalThis.Notification.permission = "granted";
        return "granted";
      }
      constructor(_title, { body }) {
        globalThis.notified.push(body);
      }
    };
  });
  await page.clock.install();
  await signIn(page, server, "ann");
  await page.goto(`${server.url}/approvals`);
  await expect(page).toHaveURL(`${server.url}/inbox`);
  await page.getByRole("button", { name: "Notify me in this browser" }).click();
  await expect(page.getByText("Notifications are on")).toBeVisible();

  const failure = { error: { status: 400, message: "no such model" } };
  const asks = (question) => call("ask_user", { question });
  await startScript(world, bob, { channel: "pi" }, asks("Is this for Bob?"), "Done.");
  const run = await startScript(world, ann, {}, asks("Which sum?"), failure);
  await expect(page).toHaveTitle("(1) Inbox · Switchboard");
  await expect(page.getByRole("main").getByText("Which sum?").first()).toBeVisible();
  await expect(page.getByText("Is this for Bob?")).toHaveCount(0);
  await expect.poll(() => page.evaluate(() => globalThis.notified)).toEqual(["Which sum?"]);

  // A hidden tab closes its connection, and so learns of the failure only when it next looks.
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await setHidden(true);
  await ann.call("ask", { thread: run.thread, text: "The first" });
  await ann.ended(run.id);
  await expect
    .poll(() => page.clock.fastForward(20_000).then(() => page.evaluate(() => globalThis.notified)))
    .toEqual(["Which sum?", expect.stringContaining("no such model")]);
  await setHidden(false);
  await expect(page.getByText("Answered by ann: The first")).toBeVisible();
  await page
    .getByRole("listitem")
    .filter({ hasText: "no such model" })
    .getByRole("button", { name: "Dismiss" })
    .click();
  await expect(page).toHaveTitle("Inbox · Switchboard");

  await page.goto(`${server.url}/chat/${run.thread}`);
  await page.getByText("Share or rename").click();
  await page.getByLabel("Title").fill("<b>Sums</b>");
  await page.getByRole("button", { name: "Rename" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("<b>Sums</b>");
  await page.getByText("Share or rename").evaluate(({ parentElement }) => parentElement.setAttribute("open", ""));
  await page.getByLabel("New owner").fill("bobby");
  await page.getByRole("button", { name: "Hand over" }).click();
  await expect(page.getByText("there is no user named bobby").first()).toBeVisible();
  await page.getByLabel("New owner").fill("bob");
  await page.getByRole("button", { name: "Hand over" }).click();
  await expect(page.getByText("bob's thread · shared with ann")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByLabel("New owner")).toBeHidden();

  await page.context().clearCookies();
  await signIn(page, server, "bob");
  await page.goto(`${server.url}/inbox`);
  await page.getByRole("listitem").filter({ hasText: "Handed to you" }).getByRole("link").click();
  await expect(page.getByRole("navigation", { name: "Threads" }).getByText("<b>Sums</b>")).toBeVisible();
});
