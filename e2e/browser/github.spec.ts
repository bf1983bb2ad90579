import { expect, test } from "@playwright/test";
import { signIn } from "#e2e/support/browser.ts";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let github;
let api;
let world;

test.beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api");
  world = await startWorld({ env: github.env, config: { repos: { api: { url: api.url } } } });
});
test.afterAll(async () => {
  await world?.stop();
  github?.close();
});

test("a mention's run that is run again gets no memories, and still posts only on its issue", async ({ page }) => {
  const { admin, server, model } = world;
  const sender = { id: 7, login: "admin-gh", type: "User" };
  await admin.call("users.link", { name: "admin", githubId: sender.id });
  await admin.call("memory.add", { text: "The launch codename is Heron", category: "fact" });
  const [issue, other] = ["A stranger's issue", "Another"].map((title) => api.addIssue({ title }));
  const { text, requests } = model.script(
    call("forge_comment", { number: other.number, body: "A remark." }),
    call("memory_recall", {}),
    "Tried.",
  );
  const { run } = await deliver(server, "issue_comment", {
    action: "created",
    repository: { id: api.id, full_name: "acme/api" },
    sender,
    issue: { number: issue.number, title: issue.title },
    comment: { id: 1, body: `@switchboard agent:coding ${text}` },
  });
  const first = await admin.ended(run);

  await signIn(page, server);
  await page.goto(first.url);
  await page.getByRole("button", { name: "Run again on opencode" }).click();
  await page.waitForURL((url) => !url.pathname.includes(first.id));
  const again = await admin.ended(page.url().split("/").at(-1));
  expect(again).toMatchObject({ status: "succeeded", harness: "opencode" });
  expect(resultsIn(requests.at(-1))).toEqual([
    expect.stringContaining("may post only"),
    expect.stringContaining("granted this agent nothing"),
  ]);
  expect(other.comments).toEqual([]);
});

test("the Changes tab opens the pull request of a run that pushed, and then links to it", async ({ page }) => {
  const push = bash("echo notes > notes; git add notes; git commit -qm 'Add notes'; git push -q");
  const { run } = await world.play({ repo: "api" }, push, "Done.");
  await signIn(page, world.server);
  await page.goto(`${run.url}/changes`);
  await page.getByRole("button", { name: "Open a pull request" }).click();
  await expect(page.getByRole("link", { name: /^Pull request #\d+$/ })).toBeVisible({ timeout: 30_000 });
  const { pulls } = await world.admin.call("pulls.list", { thread: run.thread });
  expect(pulls).toMatchObject([{ repo: "api", state: "open", title: "Add notes" }]);
  const delivered = [{ pullRequest: { number: pulls[0].number, url: pulls[0].url } }];
  await expect
    .poll(async () => (await world.admin.call("runs.get", { id: run.id })).deliveries)
    .toMatchObject(delivered);
  expect((await world.play({ thread: run.thread }, "Done.")).run.deliveries).toMatchObject(delivered);
});
