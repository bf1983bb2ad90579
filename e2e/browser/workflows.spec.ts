import { expect } from "@playwright/test";
import { signIn, test } from "#e2e/support/browser.ts";
import { approve, finding, requestChanges, shipScript } from "#e2e/support/review.ts";
import { bash, edit } from "#features/demo/scripted/script.ts";

test("a ship run's page shows its rounds and their changes, and a review's its findings beside the diff", async ({
  page,
  world,
}) => {
  const round = (from, to) => [
    edit("src/sum.js", from, to),
    bash("git commit -qam Sum && git push"),
    `It is ${to} now.`,
  ];
  const wrong = { ...finding("major", "It <b>multiplies</b>"), detail: "`sum(2, 3)` gives 6. Use `+`." };
  const script = shipScript({
    coder: [round("a - b", "a * b"), round("a * b", "a + b")],
    reviewer: (told) => [
      told.includes("=> a + b") ? approve() : requestChanges(wrong, finding("nit", "Not documented", "README.md")),
      "Done.",
    ],
  });
  const { run } = await world.play({ agent: "ship", repo: "app" }, script);
  await signIn(page, world.server);

  await page.goto(run.url);
  const rounds = page.getByRole("region", { name: "Rounds" });
  await expect(rounds).toContainText(/Round 1.*Changes requested.*Round 2.*Approved/);
  await rounds.getByRole("link", { name: "review on pi" }).first().click();

  const review = page.getByRole("region", { name: "Review" });
  await expect(review.locator("ins")).toHaveText("export const sum = (a, b) => a * b;");
  await expect(review.locator(".added + div")).toContainText("It <b>multiplies</b>");
  await expect(review.getByText("Not documented")).toBeVisible();
  await page.getByRole("link", { name: run.id }).click();
  await expect(page).toHaveURL(run.url);
  await page.getByRole("link", { name: "Changes", exact: true }).click();
  await expect(page.getByRole("region", { name: "src/sum.js" }).locator("mark")).toHaveText(["-", "+"]);

  await page.goto(`${world.server.url}/runs?agent=ship&thread=${run.thread}`);
  await expect(page.getByRole("list", { name: "Runs" })).toHaveText(/^[^$]*ship[^$]*$/);
});

test("a person adds, runs, pauses and removes a schedule, and a refusal keeps what they typed", async ({
  page,
  world,
}) => {
  await world.server.addUser("planner");
  await signIn(page, world.server, "planner");
  await page.goto(`${world.server.url}/schedules`, { waitUntil: "networkidle" });
  await expect(page.getByText("No schedules yet")).toBeVisible();

  await page.getByLabel("Request").fill("Summarise the week");
  await page.getByLabel("When").fill("on fridays");
  await page.getByRole("button", { name: "Add schedule" }).click();
  await expect(page.getByText("expected five fields")).toBeVisible();
  await page.getByLabel("When").fill("0 17 29 2 *");
  await page.getByRole("button", { name: "Add schedule" }).click();

  const row = page.getByRole("listitem").filter({ hasText: "Summarise the week" });
  await expect(row).toContainText("At 17:00, on day 29 of the month, only in February");
  await row.getByRole("button", { name: "Run now" }).click();
  await expect(row.getByRole("link")).toHaveAttribute("href", /^\/runs\/run_/);
  await row.getByRole("button", { name: "Pause" }).click();
  await expect(row.getByText("Paused")).toBeVisible();
  page.once("dialog", (dialog) => dialog.accept());
  await row.getByRole("button", { name: "Remove" }).click();
  await expect(row.getByRole("status")).toHaveText("Removed");
  await page.reload();
  await expect(page.getByText("No schedules yet")).toBeVisible();
});
