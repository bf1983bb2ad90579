import { expect } from "@playwright/test";
import { expectAccessible } from "#e2e/support/browser.ts";
import { start, test, writeOutside } from "#e2e/support/dashboard.ts";
import { bash, call, edit } from "#features/demo/scripted/script.ts";

test("the main pages pass axe in light and dark, fit a phone, and are reached by keyboard", async ({ page, world }) => {
  test.setTimeout(300_000);
  const run = await start(
    world,
    {},
    { ...call("read", { path: "check.mjs" }, "A `look` at [this](https://example.test):\n\n- one"), thinking: "Hm." },
    edit("src/sum.js", "a - b", "a + 1 /* one */ + 'b'"),
    bash(String.raw`printf '\033[33mwarn \033[34mblue \033[2mdim\n'; echo ${"long".repeat(60)}; exit 1`),
    bash("git push origin HEAD:main"),
    writeOutside("held"),
    "Done.",
  );
  await expect.poll(async () => (await world.admin.call("runs.get", { id: run.id })).status).toBe("waiting");

  for (const path of [
    "/start",
    "/runs",
    `/runs/${run.id}`,
    `/runs/${run.id}/changes`,
    "/chat",
    `/chat/${run.thread}`,
    "/costs",
    "/inbox",
  ]) {
    await page.goto(world.server.url + path);
    for (const [colorScheme, width] of [
      ["light", 1400],
      ["dark", 360],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      await expectAccessible(page, `${path}, ${colorScheme}`);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(width);
    }
    const unreached = await page.evaluate(
      () =>
        [...document.querySelectorAll("a, button, select, summary, textarea")].filter(
          (one) => one.tabIndex < 0 && !one.closest("[aria-hidden]"),
        ).length,
    );
    expect(unreached, path).toBe(0);
  }

  // The first two keys skip the navigation, so that the button is only a few more away.
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  const allow = page.getByRole("button", { name: "Allow for this thread" });
  for (let presses = 0; presses < 5 && !(await allow.evaluate((one) => one === document.activeElement)); presses++)
    await page.keyboard.press("Tab");
  await expect(allow).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByText("Allowed for this thread by admin")).toBeVisible();
  expect((await world.admin.ended(run.id)).status).toBe("succeeded");
});
