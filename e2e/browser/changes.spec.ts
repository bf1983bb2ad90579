import { expect } from "@playwright/test";
import sharp from "sharp";
import { expectAccessible, signIn, test, waitForHydration } from "#e2e/support/browser.ts";
import { commit } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, startScript, userMessagesIn } from "#e2e/support/runs.ts";
import { bash, edit } from "#features/demo/scripted/script.ts";

const square = (background) =>
  sharp({ create: { width: 80, height: 80, channels: 3, background } })
    .png()
    .toBuffer();

test("a reviewer follows a live run's changes, comments on lines, and forks a step", async ({ page, world }) => {
  const numbers = Array.from({ length: 60 }, (_, index) => `line ${index + 1}\n`).join("");
  commit(world.repo, { "docs/notes/long.txt": numbers, "logo.png": await square("teal") });
  const logo = (await square("orange")).toString("base64");
  const [first, last] = [heldStep(edit("src/sum.js", "a - b", "a + b")), heldStep("Done.")];
  const run = await startScript(
    world,
    world.admin,
    { repo: "app" },
    first.step,
    bash(
      `sed -i 's/line 30/row 30/' docs/notes/long.txt; chmod +x check.mjs; git mv README.md READ.md; printf end > tail; echo ${logo} | base64 -d > logo.png`,
    ),
    bash("git add -A; git commit -qm Change; git push -q"),
    last.step,
  );
  await signIn(page, world.server);
  await page.goto(`${run.url}/changes`);
  await expect(page.getByText("No changes yet")).toBeVisible();
  first.open();
  await expect(page.getByRole("heading", { name: "6 files changed" })).toBeVisible({ timeout: 30_000 });
  last.open();
  await world.admin.ended(run.id);

  const file = (name) => page.getByRole("region", { name });
  await expect(file("src/sum.js").locator("mark")).toHaveText(["-", "+"]);
  await expect(file("check.mjs")).toContainText("mode 100644 → 100755");
  await expect(file("READ.md")).toContainText("README.md → READ.md");
  await expect(file("tail")).toContainText("No newline at end of file");
  await expect(file("logo.png").locator("img").last()).toHaveAttribute("src", `data:image/png;base64,${logo}`);
  await expect(file("logo.png").locator("img")).toHaveCount(2);
  await file("long.txt").getByRole("button", { name: "Show more of 26 unchanged lines" }).click();
  await expect(file("long.txt").getByText("line 7", { exact: true })).toBeVisible();

  const followUp = world.model.script("Fixed.");
  await page.getByRole("button", { name: "Split view" }).click();
  await file("src/sum.js").getByRole("button", { name: "Add a comment on line 1" }).click();
  await page.keyboard.type(`Name it add. ${followUp.text}`);
  await file("long.txt").getByRole("button", { name: "Add a comment on removed line 30" }).click();
  await page.keyboard.type("Keep this.");
  await page.reload();
  await expect(page.getByRole("textbox", { name: "Comment on line 30" })).toHaveValue("Keep this.");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Send 2 comments as a follow-up" }).click();
  await expect(page.getByText("Fixed.")).toBeVisible({ timeout: 30_000 });
  expect(userMessagesIn(followUp.requests[0]).at(-1)).toMatch(
    /src\/sum\.js, line 1:\n> export.*Name it add.*long\.txt, removed line 30:\n> line 30\n\nKeep this\./s,
  );

  await page.goto(`${run.url}/changes`);
  await page.getByRole("link", { name: "Whole branch" }).click();
  await expect(page.getByRole("link", { name: "Whole branch against main" })).toBeVisible();
  await expect(page.getByRole("heading", { name: "6 files changed" })).toBeVisible();

  await page.goto(run.url);
  const command = page.getByRole("article").nth(1);
  await expect(command.locator("summary")).toContainText("5 files");
  await command.locator("summary").click();
  await expect(command.locator("ins").first()).toHaveText("row 30");
  await page.getByRole("link", { name: "Fork from here" }).first().click();
  await expect(page.getByRole("status").filter({ hasText: "cannot undo" })).toContainText("git push");
  await waitForHydration(page);
  const fork = world.model.script(bash("git status --porcelain"), "Forked.");
  await page.getByLabel("What should it do from here?").fill(fork.text);
  await page.getByLabel("Harness").selectOption("opencode");
  await page.getByRole("button", { name: "Start the fork" }).click();
  await expect(page.getByRole("link", { name: /^Forked from step/ })).toBeVisible();
  await expect(page.getByText("Forked.").first()).toBeVisible({ timeout: 30_000 });
  expect(resultsIn(fork.requests[1]).at(-1)).toBe(" M src/sum.js\n");

  await page.getByRole("button", { name: "Run again on pi" }).click();
  await expect.poll(() => fork.requests.length, { timeout: 30_000 }).toBe(4);
  expect(resultsIn(fork.requests[3])).toEqual(resultsIn(fork.requests[1]));
});

test("a person allows a false alarm from the refused push's card", async ({ page, world }) => {
  // It is put together here, so that scanners do not take this file for a leak.
  const token = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");
  const push = bash(`echo ${token} >sample.txt; git add -A; git commit -qm Sample; git push -q`);
  const again = heldStep(bash("git push -q"));
  const run = await startScript(world, world.admin, { repo: "app" }, push, again.step, "Done.");
  await again.reached;
  await signIn(page, world.server);
  await page.goto(run.url);
  await page.getByRole("button", { name: "Not a secret" }).click();
  await expect(page.getByText("This thread may now push it")).toBeVisible();
  again.open();
  expect((await world.admin.ended(run.id)).deliveries).toMatchObject([{ commits: 1, unpushed: 0 }]);
});
