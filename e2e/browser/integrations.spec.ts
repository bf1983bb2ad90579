import { expect, test } from "@playwright/test";
import { expectAccessible, signIn } from "#e2e/support/browser.ts";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { runIdOn, Slack } from "#e2e/support/slack.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let github;
let api;
let slack;
let world;

test.beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api");
  slack = await new Slack().start("http");
  world = await startWorld({ env: { ...github.env, ...slack.env }, config: { repos: { api: { url: api.url } } } });
  slack.serverUrl = world.server.url;
});
test.afterAll(async () => {
  await world?.stop();
  github?.close();
  slack?.close();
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

  await page.goto(run.url);
  await page.getByRole("link", { name: "Fork from here" }).click();
  await expect(page.getByRole("status").filter({ hasText: "cannot undo" })).toContainText(pulls[0].url);
});

test("login joins a Slack person to the signed-in user, only when they confirm", async ({ page, browser }) => {
  const person = slack.addUser("ada");
  const channel = slack.addChannel("dev", [person], { is_private: true });
  const say = (text) => slack.say(person, channel, `<@UBOT> ${text}`);
  const run = async () => {
    const card = await slack.shows(await say(world.model.script("Hello.").text), "Succeeded");
    return runIdOn(card);
  };
  const login = async () => {
    await say("login");
    return /<(http[^>]+)>/.exec(await slack.takeEphemeral(person))[1];
  };
  const web = await world.server.addUser("lovelace");
  await web.call("config.set", { scope: "me", harness: { general: "opencode" }, effort: "high" });
  await slack.shows(await say("config set me --effort low --harness.review opencode"), "Set for you");
  await say("memory add --category fact --text “I use tabs”");
  await slack.takeEphemeral(person);
  const id = await run();

  const signedOut = await browser.newPage();
  await signedOut.goto(await login());
  await signedOut.waitForURL((url) => !url.pathname.startsWith("/login"));
  expect((await signedOut.goto(`${world.server.url}/runs/${id}`)).status()).toBe(200);

  await signIn(page, world.server, "lovelace");
  const link = await login();
  await page.goto(link);
  await expect(page.getByRole("heading", { name: "Link a Slack account?" })).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Link accounts" }).click();
  expect((await web.post("runs.get", { id })).status).toBe(404);

  const answer = Promise.withResolvers();
  const live = await say(world.model.script(() => answer.promise).text);
  await slack.shows(live, "Open the run");
  await page.getByRole("checkbox").check();
  await page.getByRole("button", { name: "Link accounts" }).click();
  await expect(page.getByText("ada has a live run")).toBeVisible();
  answer.resolve({ text: "Done." });
  await slack.shows(live, "Succeeded");

  await page.goto(link);
  await page.getByRole("checkbox").check();
  await page.getByRole("button", { name: "Link accounts" }).click();
  await page.waitForURL("**/settings");
  expect(await web.call("runs.get", { id })).toMatchObject({ requester: "lovelace" });
  const { agents } = await web.call("config.show", { channel });
  expect([agents.review.harness.value, agents.general.effort.value]).toEqual(["opencode", "low"]);
  expect(JSON.stringify(await web.call("memory.list"))).toContain("I use tabs");
  const next = await web.call("runs.get", { id: await run() });
  expect(next).toMatchObject({ requester: "lovelace", harness: "opencode", harnessScope: "user" });

  const second = slack.addUser("grace");
  await slack.say(second, slack.addChannel("ops", [second]), "<@UBOT> login");
  await page.goto(/<(http[^>]+)>/.exec(await slack.takeEphemeral(second))[1]);
  await page.getByRole("checkbox").check();
  await page.getByRole("button", { name: "Link accounts" }).click();
  await expect(page.getByText("lovelace already has a Slack account")).toBeVisible();
});

test("a schedule from the form posts in its Slack channel, and is refused for a channel that is not in Slack", async ({
  page,
}) => {
  const { admin, server, model } = world;
  const person = slack.addUser("reader");
  const channel = slack.addChannel("reports", [person]);
  await slack.shows(await slack.say(person, channel, `<@UBOT> ${model.script("Hello.").text}`), "Succeeded");
  const { text } = model.script("All quiet.");
  await signIn(page, server);
  await page.goto(`${server.url}/schedules`);
  await page.getByLabel("Request").fill(text);
  await page.getByLabel("When").fill("0 17 29 2 *");
  await page.getByLabel("Post in Slack").selectOption("true");
  await page.getByRole("button", { name: "Add schedule" }).click();
  await expect(page.getByText("name a Slack channel")).toBeVisible();
  await page.getByLabel("Channel", { exact: true }).fill("#reports");
  await page.getByRole("button", { name: "Add schedule" }).click();
  await page.getByRole("button", { name: "Run now" }).click();
  await expect
    .poll(() => JSON.stringify(slack.messages.filter((item) => item.channel === channel)))
    .toContain("All quiet.");
  expect((await admin.call("schedules.list")).schedules).toMatchObject([{ post: true }]);
});
