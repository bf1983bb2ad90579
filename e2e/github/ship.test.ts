import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { commit, git, SAMPLE_FILES } from "#e2e/support/files.ts";
import { startGitHub } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { approve, finding, requestChanges, shipScript } from "#e2e/support/review.ts";
import { heldStep, userMessagesIn } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let world;
let github;
let api;
let admin;

beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api", SAMPLE_FILES, "trunk");
  api.checks.push({ name: "lint", status: "completed", conclusion: "success", output: {} });
  // With room for one run, a ship run that held a worker would starve its own children.
  world = await startWorld({
    env: github.env,
    config: { repos: { api: { url: api.url } }, limits: { maxLiveRuns: 1 } },
  });
  admin = world.admin;
});
afterAll(async () => {
  await world?.stop();
  github?.close();
});

const pushes = (body) => [
  bash(`echo 'export const sum = (a, b) => ${body};' > src/sum.js && git commit -qam Sum && git push`),
  "Pushed.",
];
const judge = (told) =>
  told.includes("+export const sum = (a, b) => a + b;")
    ? [approve(finding("nit", "Could be shorter")), "Good."]
    : [
        requestChanges(
          finding("major", "It multiplies, @octocat"),
          finding("minor", "No note", "README.md"),
          finding("nit", "Spacing"),
        ),
        "Bad.",
      ];
const twoRounds = () => world.model.script(shipScript({ coder: [pushes("a * b"), pushes("a + b")], reviewer: judge }));
const childrenOf = async ({ id }) => (await admin.call("runs.list", { parent: id })).runs;

describe("ship", () => {
  test("takes a request through two rounds to an open pull request, coding on OpenCode and reviewing on pi", async () => {
    const dana = await world.server.addUser("dana");
    await dana.call("config.set", { scope: "me", harness: { coding: "opencode" } });
    const { text, requests } = twoRounds();
    const run = await dana.ask({ text: `agent:ship mode:auto model:chat/m in api: Fix the sum\n${text}` });

    expect(run).toMatchObject({ status: "succeeded", error: null, usage: { modelCalls: 0 } });
    const children = await childrenOf(run);
    const shared = { requester: "dana", branch: run.branch, status: "succeeded" };
    const coder = {
      ...shared,
      agent: "coding",
      harness: "opencode",
      harnessScope: "user",
      mode: "auto",
      model: "chat/m",
    };
    const reviewer = { ...shared, agent: "review", harness: "pi", mode: "default", model: "messages/m" };
    expect(children).toMatchObject([coder, reviewer, coder, reviewer]);

    const secondRound = userMessagesIn(requests.findLast(({ tools }) => !tools.includes("submit_verdict")));
    const fixes = secondRound.pop();
    expect(secondRound.join().match(/Fix the sum/g)).toHaveLength(1);
    expect(fixes).toMatch(/major, `src\/sum.js:1`: It multiplies[\s\S]*minor, `README.md:1`: No note/);
    expect(fixes).not.toContain("Spacing");

    const [pull] = api.pulls;
    expect(api.pulls).toMatchObject([
      { state: "open", title: "Fix the sum", head: { ref: run.branch }, base: { ref: "trunk" } },
    ]);
    expect(run.reply).toContain(pull.html_url);
    expect(run.reply).toContain("Its checks passed.");
    const heads = git(api.folder, "rev-list", "--reverse", `trunk..${run.branch}`).split("\n");
    expect(pull.reviews).toMatchObject(heads.map((commit_id) => ({ commit_id, event: "COMMENT" })));
    expect(pull.reviews[0].comments).toMatchObject([{ path: "src/sum.js", line: 1 }, { path: "src/sum.js" }]);
    expect(pull.reviews[0].comments[0].body).toContain("@\u200boctocat");
    expect(pull.reviews[0].body).toContain("`README.md:1`: No note");
    expect(git(api.folder, "log", "-1", "--format=%an", run.branch)).toBe("dana");
    expect(JSON.stringify(requests.map(({ body }) => body))).not.toContain("ghs_");
  });

  test("waits for the pull request's checks, and has the coder fix one that fails", async () => {
    const check = { name: "unit", status: "in_progress", output: { summary: "Expected 5" } };
    api.checks.push(check);
    const fixing = [call("forge_read_checks", {}), () => void api.checks.pop() ?? pushes("b + a")[0], "Pushed."];
    const { text, requests } = world.model.script(
      shipScript({ coder: [pushes("a + b"), fixing], reviewer: () => [approve(), "Good."] }),
    );
    const { id } = await admin.call("ask", { agent: "ship", repo: "api", text });
    await until(async () => JSON.stringify(await admin.events(id, "checklist")).includes("Wait for"));
    Object.assign(check, { status: "completed", conclusion: "failure" });

    expect((await admin.ended(id)).reply).toMatch(/passed review in round 2.* Its checks passed/);
    expect((await childrenOf({ id }))[2].request).toContain("failed: unit (failure)");
    expect(requests.flatMap(resultsIn).join()).toContain("=== unit\nExpected 5");
  });

  test("a stop during the wait for checks does not reply with the reviewer's approval", async () => {
    api.checks.push({ name: "unit", status: "in_progress", output: {} });
    const { text } = world.model.script(shipScript({ coder: [pushes("a + b")], reviewer: () => [approve(), "Good."] }));
    const { id } = await admin.call("ask", { agent: "ship", repo: "api", text });
    await until(async () => JSON.stringify(await admin.events(id, "checklist")).includes("Wait for"));
    await admin.call("runs.stop", { id });
    const run = await admin.ended(id);
    api.checks.pop();
    expect(run).toMatchObject({ status: "stopped", reply: null });
  });

  test("reviews again when a person pushes during the wait for checks", async () => {
    api.checks.push({ name: "unit", status: "in_progress", output: {} });
    const { text } = world.model.script(shipScript({ coder: [pushes("a + b")], reviewer: () => [approve(), "Good."] }));
    const { id, branch } = await admin.call("ask", { agent: "ship", repo: "api", text });
    await until(async () => JSON.stringify(await admin.events(id, "checklist")).includes("Wait for"));
    git(api.clone, "fetch", "-q", "origin", branch);
    git(api.clone, "checkout", "-q", "--detach", "FETCH_HEAD");
    commit(api.clone, { "late.txt": "Late\n" });
    git(api.clone, "push", "-q", "origin", `HEAD:refs/heads/${branch}`);
    git(api.clone, "checkout", "-q", "trunk");
    api.checks.pop();

    expect(await admin.ended(id)).toMatchObject({ status: "succeeded" });
    const heads = git(api.folder, "rev-list", "--reverse", `trunk..${branch}`).split("\n");
    expect(heads).toHaveLength(2);
    expect(api.pulls.find(({ head }) => head.ref === branch).reviews.map(({ commit_id }) => commit_id)).toEqual(heads);
  });

  test("ends with the coder's reason when it pushes no fix for a failing check", async () => {
    api.checks.push({ name: "unit", status: "completed", conclusion: "failure", output: {} });
    const { run } = await world.play(
      { agent: "ship", repo: "api" },
      shipScript({ coder: [pushes("a + b"), ["It fails on trunk too."]], reviewer: () => [approve(), "Good."] }),
    );
    api.checks.pop();
    expect(run).toMatchObject({
      status: "failed",
      error: expect.stringMatching(/unit \(failure\)[\s\S]*on trunk too/),
    });
    expect((await childrenOf(run)).map(({ agent }) => agent)).toEqual(["coding", "review", "coding"]);
  });

  test("on a plain remote it ends with the branch, and takes in what was said during the review", async () => {
    const reviewing = heldStep(approve());
    const { text, requests } = world.model.script(
      shipScript({ coder: [pushes("a + b"), pushes("b + a")], reviewer: () => [reviewing.step, "Good."] }),
    );
    const { id, thread } = await admin.call("ask", { agent: "ship", repo: "app", text });
    await reviewing.reached;
    await admin.call("ask", { thread, text: "Swap the operands" });
    reviewing.open();
    const run = await admin.ended(id);
    expect(run.reply).toMatch(new RegExp(`^The branch \`${run.branch}\` at \\w{7} passed review in round 2`));
    expect((await childrenOf(run))[2].request).toBe("Swap the operands");
    expect(requests.at(-1).messages[0].text).toContain("Swap the operands");
    expect(git(world.repo, "show", `${run.branch}:src/sum.js`)).toContain("b + a");
  });

  test("after three rounds it says what is still open, and an approval that lists a fault is none", async () => {
    const script = shipScript({
      coder: [pushes("0"), ["I disagree."]],
      reviewer: () => [approve(finding("minor", "Always zero")), "Hm."],
    });
    const { run } = await world.play({ agent: "ship", repo: "app" }, script);
    expect(run).toMatchObject({
      status: "failed",
      error: expect.stringMatching(/not approved after 3 rounds[\s\S]*Always zero/),
    });
    expect(await childrenOf(run)).toHaveLength(6);
  });

  test.each([
    ["a coder that pushes nothing", [["Nothing to do."]], /pushed nothing[\s\S]*Nothing to do/],
    ["a reviewer that gives no verdict", [pushes("a + b")], /review run of round 1 failed: The review has no verdict/],
  ])("fails for %s", async (_name, coder, error) => {
    const { run } = await world.play(
      { agent: "ship", repo: "app" },
      shipScript({ coder, reviewer: () => ["Looks good to me."] }),
    );
    expect(run).toMatchObject({ status: "failed", error: expect.stringMatching(error) });
  });

  test("a second request fails if its coder pushes nothing beyond what was shipped", async () => {
    const first = await world.play(
      { agent: "ship", repo: "app" },
      shipScript({ coder: [pushes("a + b")], reviewer: judge }),
    );
    expect(first.run.status).toBe("succeeded");
    const second = await world.play({ thread: first.run.thread }, "Which file?");
    expect(second.run).toMatchObject({
      status: "failed",
      error: expect.stringMatching(/pushed nothing[\s\S]*Which file/),
    });
  });

  test.each(["soft", "hard"])("a %s stop stops its child, and starts no other", async (mode) => {
    const coding = heldStep("Written up.");
    const { text } = world.model.script(coding.step);
    const run = await admin.call("ask", { agent: "ship", repo: "app", text });
    await coding.reached;
    await admin.call("runs.stop", { id: run.id, mode });
    const [child] = await childrenOf(run);
    await until(async () => mode === "hard" || (await admin.events(child.id, "message")).length > 1);
    if (mode === "soft") coding.open();
    expect(await admin.ended(run.id)).toMatchObject({ status: "stopped" });
    await admin.ended(child.id);
    expect(await childrenOf(run)).toMatchObject([{ status: "stopped" }]);
  });

  test("killed as GitHub takes its pull request, and again as it takes a review, it repeats neither", async () => {
    const killedAt = (pattern) =>
      new Promise((resolve) => github.once(pattern, (act) => world.server.stop("SIGKILL").then(act).finally(resolve)));
    const kills = [killedAt(/^POST .*\/pulls$/), killedAt(/^POST .*\/reviews$/)];
    // Told that its call was interrupted, this reviewer makes it again.
    const reviewer = () => [approve(), approve(), "Good."];
    const { text } = world.model.script(shipScript({ coder: [pushes("a + b")], reviewer }));
    const { id, branch } = await admin.call("ask", { agent: "ship", repo: "api", text });
    for (const kill of kills) await kill.then(() => world.server.start());

    expect(await admin.ended(id)).toMatchObject({ status: "succeeded" });
    expect((await admin.events(id, "note")).filter(({ text }) => text.includes("went away"))).toHaveLength(1);
    expect((await childrenOf({ id })).map(({ agent }) => agent)).toEqual(["coding", "review"]);
    expect(api.pulls.filter(({ head }) => head.ref === branch)).toMatchObject([{ reviews: [{ event: "COMMENT" }] }]);
  });
});

describe("review", () => {
  const review = async (words, ...steps) => {
    const { text, requests } = world.model.script(...steps);
    return { run: await admin.ask({ agent: "review", repo: "api", text: `${words}\n${text}` }), requests };
  };

  beforeAll(() => {
    git(api.clone, "checkout", "-qb", "one-file");
    commit(api.clone, { "src/new.js": "export {};\n" });
    git(api.clone, "checkout", "-q", "--orphan", "unrelated");
    commit(api.clone, { "other.txt": "Other\n" });
    git(api.clone, "push", "-q", "origin", "one-file", "unrelated");
    const commits = Array.from({ length: 150 }, (_, n) =>
      [
        "commit refs/heads/trunk",
        "committer t <t@example.test> 1 +0000",
        "data 0",
        ...(n ? [] : ["from trunk^0"]),
        `M 644 inline moved/${n}`,
        "data 0",
        "",
      ].join("\n"),
    );
    execFileSync("git", ["fast-import", "--quiet"], { cwd: api.folder, input: commits.join("\n") });
  });

  test("sees one file when trunk has gained 150 commits since the branch was cut", async () => {
    const { run, requests } = await review("Review one-file", bash("git rev-parse HEAD"), approve(), "Good.");
    expect(git(api.folder, "rev-list", "--count", "one-file..trunk")).toBe("150");
    expect(run.status).toBe("succeeded");
    expect(requests[0].messages[0].text.match(/^diff --git .*/gm)).toEqual(["diff --git a/src/new.js b/src/new.js"]);
    expect(resultsIn(requests[1])[0]).toContain(git(api.folder, "rev-parse", "one-file"));
  });

  test.each([
    ["Review branch unrelated", "no commit that it shares with trunk"],
    ["Review one-file against release/9", "no branch release/9 to compare with"],
    ["Review branch one-fiel", "did you mean one-file?"],
    ["Review one-fiel", "did you mean one-file?"],
    ["Review feature/gone", "no branch feature/gone"],
    ["Review PR 999", "GitHub has no"],
    ["Review https://github.com/other/thing/pull/1", "not this thread's repo"],
  ])("%s is an error, and no model is asked", async (words, error) => {
    const { run, requests } = await review(words, approve(), "Good.");
    expect(run).toMatchObject({ status: "failed", error: expect.stringContaining(error) });
    expect(requests).toEqual([]);
  });

  test("with nothing named, it judges the branch that its thread has pushed, and reads that commit's checks", async () => {
    const { run: coder } = await world.play({ repo: "api" }, ...pushes("a + b + 0"));
    const { run } = await world.play(
      { agent: "review", thread: coder.thread },
      call("forge_read_checks", {}),
      approve(),
      "Good.",
    );
    const head = git(api.folder, "rev-parse", coder.branch);
    expect(await admin.events(run.id, "review_pinned")).toMatchObject([
      { branch: coder.branch, head, change: { files: [{ path: "src/sum.js" }] } },
    ]);
    expect(github.requests.map(({ line }) => line)).toContain(`GET /repos/acme/api/commits/${head}/check-runs`);
  });

  test("reads a fork's pull request, and its verdict stands when GitHub will not take it", async () => {
    git(api.clone, "checkout", "-q", "--detach", "one-file");
    commit(api.clone, { "fork.txt": "From a fork\n" });
    git(api.clone, "push", "-q", "origin", "HEAD:refs/forks/1");
    const pull = api.addPull({ title: "Fork", head: "main", base: "trunk", fork: git(api.clone, "rev-parse", "HEAD") });
    github.once(/^POST .*\/reviews$/, () => ({
      status: 403,
      json: { message: "Resource not accessible by integration" },
    }));

    const { run, requests } = await review(`Have a look at ${pull.html_url}`, bash("cat fork.txt"), approve(), "Good.");
    expect(run.status).toBe("succeeded");
    expect(resultsIn(requests.at(-1))).toEqual([
      expect.stringContaining("From a fork"),
      expect.stringContaining("not accessible"),
    ]);
    expect(await admin.events(run.id, "verdict")).toMatchObject([{ verdict: "approve" }]);
  });
});
