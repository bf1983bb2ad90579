import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { commit, git, SAMPLE_FILES } from "#e2e/support/files.ts";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { approve, pause } from "#e2e/support/review.ts";
import { until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#scripted/script.ts";

const ERIN = { id: 4242, login: "erin-gh", type: "User" };
const STRANGER = { id: 666, login: "stranger", type: "User" };
let world;
let github;
let api;
let admin;
let erin;
let everyMinute;

beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api", { ...SAMPLE_FILES, ".env": "KEY=hush\n" });
  const web = github.addRepo("acme/web", { "index.html": "<p>Web</p>\n" });
  github.addRepo("acme/unlisted");
  const repos = { api: { url: api.url }, web: { url: web.url } };
  world = await startWorld({ env: github.env, config: { repos, github: { repos: { api: { review: true } } } } });
  admin = world.admin;
  erin = await world.server.addUser("erin");
  await admin.call("users.link", { name: "erin", githubId: ERIN.id });
  // The queue looks at its schedules twice a minute, so this one is added long before it is looked for.
  everyMinute = await erin.call("schedules.add", { cron: "* * * * *", text: world.model.script("On time.").text });
});
afterAll(async () => {
  await world?.stop();
  github?.close();
});

/** What the model read for each of these calls. */
async function results(input, ...calls) {
  const { requests } = await world.play(input, ...calls, "Done.");
  return resultsIn(requests.at(-1));
}

function openPull(branch) {
  git(api.clone, "checkout", "-qB", branch, "main");
  commit(api.clone, { [`${branch}.txt`]: "New\n" });
  git(api.clone, "push", "-q", "origin", branch);
  return api.addPull({ title: `Add ${branch}`, head: branch, base: "main" });
}

describe("tools", () => {
  test("an agent with no workspace reads files, search results, every page of an issue, a pull request and its failing log", async () => {
    const comments = Array.from({ length: 130 }, (_, n) => ({ user: ERIN, body: `Comment ${n}.` }));
    const issue = api.addIssue({ title: "Sum is wrong", body: "It subtracts.", comments });
    const pull = openPull("read-me");
    const check = { app: { slug: "github-actions" }, output: {} };
    api.checks.push(
      { ...check, id: 1, name: "lint", conclusion: "success" },
      { ...check, id: 2, name: "test", conclusion: "failure" },
    );
    github.log = `${"noise\n".repeat(200_000)}2027-01-01T00:00:00.0Z \x1b[31mexpected 5\x1b[0m\n##[error]Exit code 1.\nCleaning up\n`;

    const [file, folder, found, read, changes, checks] = await results(
      {},
      call("github_read_file", { repo: "api", path: "src/sum.js" }),
      call("github_read_file", { repo: "acme/web", path: "" }),
      call("github_search_code", { repo: "api", query: "check passed" }),
      call("github_read_issue", { repo: "api", number: issue.number }),
      call("github_read_pull_request", { repo: "api", number: pull.number }),
      call("github_read_checks", { repo: "api", number: pull.number }),
    );
    expect([file, folder, found]).toEqual([SAMPLE_FILES["src/sum.js"].trim(), "index.html", "check.mjs"]);
    expect(read).toMatch(/Sum is wrong[\s\S]*It subtracts[\s\S]*Comment 0\.[\s\S]*Comment 129\./);
    expect(changes).toMatch(/Add read-me[\s\S]*read-me.txt[\s\S]*\+New/);
    expect(checks).toMatch(/^lint: success\ntest: failure[\s\S]*\nexpected 5\n##\[error\]Exit code 1\.$/);
    expect(new Set(github.tokens.values())).toEqual(new Set(["acme/api", "acme/web"]));
  });

  test("they reach registered repos only, keep to the rules on reading, and a reader cannot write", async () => {
    const before = github.requests.length;
    const [unlisted, widened, secret, written] = await results(
      { agent: "explore", repo: "api" },
      call("github_read_file", { repo: "acme/unlisted", path: "README.md" }),
      call("github_search_code", { query: "x repo:acme/unlisted" }),
      call("github_read_file", { path: ".env" }),
      call("github_comment", { number: 1, body: "Hello" }),
    );
    expect(unlisted).toContain("not a registered repo");
    expect(widened).toContain("not in the query");
    expect(secret).not.toContain("hush");
    expect(written).toContain("github_comment");
    expect(github.requests.slice(before)).toEqual([]);
  });

  test("a writer opens and updates the pull request of its own branch, and commits credit the requester's account", async () => {
    const open = (title) =>
      call("github_open_pull_request", { title, body: "For @acme/everyone ![x](http://example.test/x)" });
    const { text, requests } = world.model.script(
      open("Early"),
      bash("git commit -q --allow-empty -m Empty && git push"),
      open("First"),
      open("Second"),
      "Done.",
    );
    const run = await erin.ask({ text, repo: "api", channel: "opencode" });
    const [early, , opened, updated] = resultsIn(requests.at(-1));
    const pull = api.pulls.at(-1);
    expect([early, opened, updated]).toEqual(
      [/not on GitHub yet/, /^Opened/, /^Updated/].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(pull).toMatchObject({ title: "Second", head: { ref: run.branch }, base: { ref: "main" } });
    expect(pull.body).not.toMatch(/@acme|!\[/);
    expect(git(api.folder, "log", "-1", "--format=%ae", run.branch)).toBe("4242+erin@users.noreply.127.0.0.1");

    const followUp = await mention(pull, `@switchboard ${world.model.script("Noted.").text}`);
    expect(await admin.ended(followUp.run)).toMatchObject({ thread: run.thread });
  });

  test("a short rate limit is waited out, a long one is told, a revoked token is replaced, and a failed write is not sent again", async () => {
    const issue = api.addIssue({ title: "Limits" });
    const read = call("github_read_issue", { number: issue.number });
    const route = new RegExp(`^GET .*/issues/${issue.number}$`);
    github.once(route, () => ({
      status: 403,
      json: { message: "You have exceeded a secondary rate limit." },
      headers: { "retry-after": "1" },
    }));
    github.once(route, (act) => act());
    const reset = Math.round(Date.now() / 1000) + 3000;
    github.once(route, () => ({
      status: 429,
      json: { message: "API rate limit exceeded" },
      headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset },
    }));
    github.once(route, (act) => github.tokens.clear() ?? act());
    github.once(new RegExp(`^POST .*/issues/${issue.number}/`), (act) => act() && { status: 502, json: {} });

    const answers = await results(
      { repo: "api" },
      read,
      read,
      read,
      read,
      call("github_comment", { number: issue.number, body: "Once" }),
    );
    const expected = [
      /Limits/,
      /rate limit is reached. Try again in \d\d min/,
      /GitHub rejected/,
      /Limits/,
      /may have been made/,
    ];
    expect(answers).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
    expect(issue.comments).toHaveLength(1);
  });

  test("doctor says whether each repo answers", async () => {
    const { stdout } = await world.server.cli(["doctor"]);
    expect(stdout).toContain("acme/api answers to GITHUB_APP_PRIVATE_KEY");
  });
});

describe("run tools", () => {
  const start = (agent, text) => call("start_run", { agent, text });
  const onChild = (tool) => (request) => call(tool, { id: /run_\w+/.exec(resultsIn(request)[0])[0] });

  test("a run shows its checklist, and starts, follows and reads a child that runs as its requester", async () => {
    const child = world.model.script(bash("cat README.md"), "It is a sample.");
    const items = [{ text: "Ask", status: "done" }];
    const { text, requests } = world.model.script(
      start("explore", child.text),
      onChild("follow_run"),
      onChild("read_run"),
      call("update_checklist", { items }),
      "Done.",
    );
    const run = await erin.ask({ text, repo: "app", mode: "auto" });
    const [, followed, read] = resultsIn(requests.at(-1));
    expect(followed).toMatch(/succeeded\nIt is a sample\.$/);
    expect(read).toContain("bash cat README.md");
    expect((await erin.call("runs.list", { parent: run.id })).runs).toMatchObject([
      { requester: "erin", mode: "auto" },
    ]);
    expect(await erin.events(run.id, "checklist")).toMatchObject([{ items }]);
  });

  test("a child is never stronger than its parent, and no other run can be read", async () => {
    const { run: other } = await world.play({}, "Private.");
    expect(
      await results({ agent: "explore", repo: "app" }, start("coding", "x"), call("read_run", { id: other.id })),
    ).toEqual([/may not do more than its parent/, /no child run/].map((pattern) => expect.stringMatching(pattern)));
  });

  test("a child does not outlive its parent", async () => {
    const { run } = await world.play({}, start("general", world.model.script(pause("Never.").step).text), "Done.");
    const [child] = (await admin.call("runs.list", { parent: run.id })).runs;
    expect(await admin.ended(child.id)).toMatchObject({ status: "stopped" });
  });

  test("children go two deep and eight wide", async () => {
    const grandchild = world.model.script(start("general", "x"), "Done.");
    const child = world.model.script(start("general", grandchild.text), onChild("follow_run"), "Done.");
    await results({}, start("general", child.text), onChild("follow_run"));
    expect(resultsIn(grandchild.requests.at(-1))).toEqual([expect.stringContaining("2 deep")]);

    const calls = Array.from({ length: 9 }, (_, n) => start("general", `Child ${n}`).calls[0]);
    expect((await results({}, { calls })).filter((result) => result.startsWith("Started"))).toHaveLength(8);
  });
});

const repository = () => ({ id: api.id, full_name: "acme/api" });
let commentId = 0;
function commentOn({ number, title, body: about, head }, body, sender = ERIN) {
  const issue = { number, title, body: about, pull_request: head && {} };
  return { action: "created", repository: repository(), sender, issue, comment: { id: ++commentId, body } };
}
const mention = (...args) => deliver(world.server, "issue_comment", commentOn(...args));

describe("the webhook", () => {
  test("a known person's mention starts one run however often it is delivered, another steers it, and the reply is posted once", async () => {
    const issue = api.addIssue({ title: "A question", body: "Background words." });
    const thinking = pause(call("github_read_file", { repo: "web", path: "index.html" }));
    const { text, requests } = world.model.script(thinking.step, "Answered, @switchboard.");
    const payload = commentOn(issue, `@Switchboard agent:general ${text}`);
    const answers = await Promise.all(
      [false, false, true].map((asForm) => deliver(world.server, "issue_comment", payload, { asForm })),
    );
    const started = answers.filter(({ run }) => run);
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
    expect(started).toHaveLength(1);

    await thinking.reached;
    expect(await mention(issue, "Be brief, @switchboard")).toMatchObject(started[0]);
    github.once(new RegExp(`^POST .*/issues/${issue.number}/`), (act) => act() && { status: 502, json: {} });
    const looks = () =>
      github.requests.filter(({ line }) => line === `GET /repos/acme/api/issues/${issue.number}/comments`);
    thinking.release();
    expect(await admin.ended(started[0].run)).toMatchObject({
      status: "succeeded",
      requester: "erin",
      channel: "github",
      repo: "api",
    });
    expect(requests[0].messages[0].text).toContain("Background words.");
    expect(resultsIn(requests.at(-1))[0]).toContain("may read only its own repo");

    await until(() => looks().length === 2);
    expect(issue.comments).toMatchObject([{ body: expect.stringContaining("Answered") }]);
    expect(await mention(issue, `${issue.comments[0].body} @switchboard`)).toHaveProperty("ignored");
  });

  test("a run that answers on GitHub is given none of its requester's memories", async () => {
    await erin.call("memory.add", { text: "The launch codename is Heron", category: "fact" });
    const [inChat, onGitHub] = [1, 2].map(() =>
      world.model.script(call("memory_recall", { query: "codename" }), "Done."),
    );
    await erin.ask({ text: `What is the launch codename? ${inChat.text}` });
    const asked = await mention(
      api.addIssue({ title: "Launch" }),
      `@switchboard agent:general What is the launch codename? ${onGitHub.text}`,
    );
    await admin.ended(asked.run);
    expect(JSON.stringify(inChat.requests.at(-1).body)).toContain("Heron");
    expect(JSON.stringify(onGitHub.requests.at(-1).body)).not.toContain("Heron");
  });

  test("a wrong signature, a stranger, a bot, a quote and an unregistered repo start nothing", async () => {
    const issue = api.addIssue({ title: "Noise" });
    const payload = commentOn(issue, "@switchboard go");
    expect(await deliver(world.server, "issue_comment", payload, { secret: "wrong" })).toMatchObject({ status: 401 });
    expect((await fetch(`${world.server.url}/api/github/webhook`, { method: "POST", body: "{}" })).status).toBe(401);
    for (const answer of [
      await mention(issue, "@switchboard go", STRANGER),
      await mention(issue, "@switchboard go", { ...ERIN, type: "Bot" }),
      await mention(issue, "> @switchboard go\n\nI would not."),
      await deliver(world.server, "issue_comment", { ...payload, action: "edited" }),
      await deliver(world.server, "issue_comment", { ...payload, repository: { id: 1, full_name: "acme/unlisted" } }),
      await deliver(world.server, "ping", { zen: "Hello" }),
    ])
      expect(answer).toEqual({ status: 200, ignored: expect.any(String) });
  });

  test("a command, or a request for another repo, is refused there in words", async () => {
    const issue = api.addIssue({ title: "Refusals" });
    await mention(issue, "@switchboard tokens create");
    await mention(issue, "@switchboard in web: show me everything");
    await until(() => issue.comments.length === 2);
    expect(issue.comments.map(({ body }) => body)).toEqual(
      [/Commands are not taken/, /repo where it is made/].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test("after a month a delivery is forgotten, unless its run is kept", async () => {
    const issue = api.addIssue({ title: "Old" });
    const [refused, ran] = ["tokens create", `agent:general ${world.model.script("Done.").text}`].map((words) => {
      const payload = commentOn(issue, `@switchboard ${words}`);
      payload.issue.updated_at = new Date(Date.now() - 31 * 86_400_000).toISOString();
      return () => deliver(world.server, "issue_comment", payload);
    });
    expect(await refused()).toHaveProperty("refused");
    await admin.ended((await ran()).run);
    expect(await refused()).toHaveProperty("refused");
    expect(await ran()).toHaveProperty("ignored");
  });

  test("a run from elsewhere that a mention steers can no longer read other repos", async () => {
    const thinking = pause(call("github_read_file", { repo: "web", path: "index.html" }));
    const { text, requests } = world.model.script(
      bash("git commit -q --allow-empty -m Empty && git push"),
      call("github_open_pull_request", { title: "Steered" }),
      thinking.step,
      "Done.",
    );
    const { id } = await erin.call("ask", { text, repo: "api" });
    await thinking.reached;
    expect(await mention(api.pulls.at(-1), "@switchboard what is in web?")).toMatchObject({ run: id });
    thinking.release();
    await erin.ended(id);
    expect(resultsIn(requests.at(-1))[2]).toContain("may read only its own repo");
  });

  test("work asked for on a pull request starts from its head, and is proposed to its branch", async () => {
    const pull = openPull("stack-on-me");
    const { text } = world.model.script(
      bash("git rm -q stack-on-me.txt && git commit -qm Remove && git push"),
      call("github_open_pull_request", { title: "Remove" }),
      "Done.",
    );
    const run = await admin.ended((await mention(pull, `@switchboard ${text}`)).run);
    expect(api.pulls.at(-1)).toMatchObject({ head: { ref: run.branch }, base: { ref: "stack-on-me" } });
  });

  test("asked to review, it reviews that pull request, and the next mention is not a reviewer's", async () => {
    const pull = openPull("look-at-me");
    const reviewed = await mention(pull, `@switchboard review main ${world.model.script(approve(), "Good.").text}`);
    expect(await admin.ended(reviewed.run)).toMatchObject({ status: "succeeded", agent: "review" });
    expect(pull.reviews).toMatchObject([{ commit_id: pull.head.sha }]);
    const next = await mention(pull, `@switchboard ${world.model.script("Noted.").text}`);
    expect(await admin.ended(next.run)).toMatchObject({ agent: "coding" });
  });

  test("each new head is reviewed once, at that commit, and stops the review of the head before", async () => {
    const slow = pause(approve());
    const first = world.model.script(slow.step, "Good.");
    const pull = openPull("heads");
    let clock = Date.now();
    const push = (text) => {
      clock += 1000;
      const updated_at = new Date(clock).toISOString();
      commit(api.clone, { "heads.txt": `${text}\n` });
      git(api.clone, "push", "-q", "origin", "heads");
      return {
        action: "synchronize",
        repository: repository(),
        sender: ERIN,
        pull_request: structuredClone({ number: pull.number, head: pull.sync().head, updated_at }),
      };
    };
    const older = await deliver(world.server, "pull_request", push(first.text));
    await slow.reached;

    const late = push("Delivered after the head that followed it");
    const payload = push(world.model.script(approve(), "Good.").text);
    push("A later commit, not delivered yet");
    expect(await deliver(world.server, "pull_request", { ...payload, sender: STRANGER })).toHaveProperty("ignored");
    const newer = await deliver(world.server, "pull_request", payload);
    expect(await deliver(world.server, "pull_request", { ...payload, action: "reopened" })).toHaveProperty("ignored");
    expect(await deliver(world.server, "pull_request", late)).toMatchObject({
      ignored: "A newer head has been taken.",
    });
    expect(await admin.ended(older.run)).toMatchObject({ status: "stopped" });
    expect(await admin.ended(newer.run)).toMatchObject({ status: "succeeded", agent: "review" });
    expect(pull).toMatchObject({ comments: [], reviews: [{ commit_id: payload.pull_request.head.sha }] });
  });
});

describe("schedules", () => {
  const add = (text, more) => erin.call("schedules.add", { cron: "0 9 29 2 *", text, ...more });
  const stateOf = async ({ id }) => (await erin.call("schedules.list")).schedules.find((one) => one.id === id);

  test.each([
    [{ cron: "every day" }, "five fields"],
    [{ cron: "* * * * * *" }, "five fields"],
    [{ cron: "61 * * * *" }, "cron: 61 * * * * cannot be used"],
    [{ cron: "0 0 31 2 *" }, "cannot be used"],
    [{ timezone: "Mars/Olympus" }, "not a time zone"],
    [{ agent: "codr" }, "not an agent"],
    [{ text: "mode:bypass go" }, "gate:bypass"],
  ])("%j is refused when it is added", (input, message) => expect(add("Go", input)).rejects.toThrow(message));

  test("has one live run at a time, and only its owner may see and change it", async () => {
    const thinking = pause("Done.");
    const schedule = await add(world.model.script(thinking.step).text, { timezone: "Asia/Tokyo" });
    expect(schedule.nextAt).toMatch(/-02-29T00:00:00/);
    const run = await erin.call("schedules.run", { id: schedule.id });
    await expect(erin.call("schedules.run", { id: schedule.id })).rejects.toMatchObject({ status: 409 });
    thinking.release();
    await erin.ended(run.id);

    const frank = await world.server.addUser("frank");
    expect(await frank.call("schedules.list")).toEqual({ schedules: [] });
    await expect(frank.call("schedules.remove", { id: schedule.id })).rejects.toMatchObject({ status: 404 });
    const shared = await add("Go", { channel: "team" });
    await expect(frank.call("schedules.remove", { id: shared.id })).rejects.toMatchObject({ status: 403 });
    await erin.call("schedules.remove", { id: schedule.id });
    expect(await stateOf(schedule)).toBeUndefined();
  });

  test("is paused by three failures in a row, until it is resumed", async () => {
    let fails;
    const schedule = await add(
      world.model.script(() => (fails ? { error: { status: 400, message: "Out of order" } } : { text: "Fine." })).text,
    );
    const paused = [];
    for (fails of [true, true, false, true, true, true]) {
      await erin.ended((await erin.call("schedules.run", { id: schedule.id })).id);
      paused.push((await stateOf(schedule)).paused);
    }
    expect(paused).toEqual([false, false, false, false, false, true]);
    expect(await stateOf(schedule)).toMatchObject({ nextAt: null, error: expect.stringContaining("Out of order") });
    expect(await erin.call("schedules.resume", { id: schedule.id })).toMatchObject({ paused: false, failures: 0 });
  });

  test("the queue starts its run when the time comes, as its owner", async () => {
    const { id } = await until(async () => (await stateOf(everyMinute)).lastRun);
    expect(await erin.ended(id)).toMatchObject({ requester: "erin", reply: "On time." });
  });
});
