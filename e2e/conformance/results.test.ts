import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { commit, createRepo, git } from "#e2e/support/files.ts";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { approve } from "#e2e/support/review.ts";
import { heldStep, startScript, userMessagesIn, waitForEvent } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let world;
let modules;
let github;
let api;

beforeAll(async () => {
  modules = createRepo();
  git(modules, "update-index", "--add", "--cacheinfo", `160000,${git(modules, "rev-parse", "HEAD")},vendor/lib`);
  git(modules, "commit", "-qm", "Add a submodule");
  commit(modules, { ".gitmodules": '[submodule "lib"]\npath = vendor/lib\nurl = ../lib\n', "vendor/lib/.keep": "" });
  github = await startGitHub();
  api = github.addRepo("acme/api");
  git(api.clone, "pull", "-q", "--no-rebase", "--no-edit", "--allow-unrelated-histories", "-Xours", modules, "main");
  git(api.clone, "push", "-q", "origin", "HEAD:main");
  world = await startWorld({
    env: github.env,
    config: { repos: { modules: { url: modules }, api: { url: api.url } } },
  });
});
afterAll(async () => {
  await world?.stop();
  github?.close();
});

const COMMIT = "echo one >one.txt && git add -A && git commit -qm One";
const reminders = (requests) => userMessagesIn(requests.at(-1)).filter((text) => text.includes("not delivered"));

describe.each(UNDER_TEST)("%s", (channel) => {
  const input = { repo: "app", channel };

  test("a run that pushed says what it delivered, and the model is not reminded", async () => {
    const { run, requests, events } = await world.play(input, bash(`${COMMIT} && git push -q`), "Pushed.");
    const head = git(world.repo, "rev-parse", run.branch);
    const counts = { commits: 1, unpushed: 0, uncommitted: 0, pullRequest: null };
    expect(run).toMatchObject({ status: "succeeded", reply: "Pushed.", warnings: [] });
    expect(run.deliveries).toEqual([{ repo: "app", base: "main", branch: run.branch, head, ...counts }]);
    expect(events.at(-1).deliveries).toEqual(run.deliveries);
    expect(requests).toHaveLength(2);
  });

  test("a model that only believes it pushed is told once, and its first answer is kept", async () => {
    const refused = bash("git checkout -b x && git add -A && git commit -qm One && git push origin x");
    const steps = [bash("echo one >one.txt"), refused, bash("git push -q"), "All done."];
    const { run, requests } = await world.play(input, ...steps, bash(`${COMMIT} && git push -q`), "Now it is pushed.");
    expect(reminders(requests)).toEqual([expect.stringContaining("0 commits pushed, 1 file not committed")]);
    expect(run).toMatchObject({ status: "succeeded", reply: "All done.\n\nNow it is pushed." });
    expect(run.deliveries).toMatchObject([{ commits: 1, unpushed: 0, uncommitted: 0 }]);
  });

  test.each([
    ["says why", "You asked me not to push.", "It is committed.\n\nYou asked me not to push."],
    ["adds nothing", "", "It is committed."],
  ])("work that is left on purpose stays unpushed when the model %s", async (_how, second, reply) => {
    const work = bash(`${COMMIT} && mkdir new && touch new/a new/b`);
    const { run, requests } = await world.play(input, work, "It is committed.", second);
    expect(requests).toHaveLength(3);
    expect(run).toMatchObject({ status: "succeeded", reply });
    expect(run.deliveries).toMatchObject([{ head: null, commits: 0, unpushed: 1, uncommitted: 2 }]);
    expect(git(world.repo, "branch", "--list", run.branch)).toBe("");

    const question = await world.play({ thread: run.thread }, "It is in one.txt.");
    expect(question.requests).toHaveLength(1);
    expect(question.run.deliveries).toEqual(run.deliveries);
  });

  test("stashed files count as not committed, each of them once", async () => {
    const work = bash("touch 'a b' c && git stash -qu && touch 'a b' d && git add d && git stash -q");
    const { run, requests } = await world.play(input, work, "Done and pushed.", "");
    expect(reminders(requests)).toEqual([expect.stringContaining("3 files not committed")]);
    expect(run.deliveries).toMatchObject([{ commits: 0, unpushed: 0, uncommitted: 3 }]);
  });

  test("a provider's error after the reminder does not fail a run that has answered", async () => {
    const error = { error: { status: 400, message: "Out of credit" } };
    const { run } = await world.play(input, bash(COMMIT), "It is committed.", error);
    expect(run).toMatchObject({ status: "succeeded", reply: "It is committed.", deliveries: [{ unpushed: 1 }] });
    expect(run.warnings).toEqual([expect.stringMatching(/reminded.*Out of credit/s)]);
  });

  test("a parent is told of the work that its child did not push, and warns of it", async () => {
    const { text } = world.model.script(bash(COMMIT), "Committed and pushed.", "");
    const follow = (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request).at(-1))[0] });
    const { run, requests } = await world.play(input, call("start_run", { agent: "coding", text }), follow, "Done.");
    expect(resultsIn(requests.at(-1)).at(-1)).toContain("0 commits pushed, 1 commit not pushed");
    expect(run.warnings).toEqual([expect.stringMatching(/child run run_\w+ left work .* 1 commit not pushed/)]);
  });

  test("a search of a folder prints nothing from a file that may not be read", async () => {
    const { requests } = await world.play(
      input,
      bash(
        "printf 'KEY=hidden\\nNEXT=hidden\\n' >.env; echo 'process.env: KEY' >app.txt; git add -Af; git commit -qm Add; git push -q",
      ),
      bash("grep -rn -A1 KEY .; rg --hidden KEY .; git grep KEY; git grep KEY HEAD"),
      bash("grep -rh KEY ."),
      bash("grep -rh --exclude=.env KEY ."),
      "Done.",
    );
    const [, named, unnamed, excluded] = resultsIn(requests.at(-1));
    expect(named.match(/app\.txt/g)).toHaveLength(4);
    expect(named).toContain("Left out 5 lines");
    expect(unnamed).toContain("would print ./.env");
    expect(excluded.trim()).toBe("process.env: KEY");
    expect(named + unnamed).not.toContain("hidden");
  });

  test("a live run and its child leave bypass as soon as the grant is gone", async () => {
    const person = await world.server.addUser(`revoked-${channel}`);
    await world.admin.call("users.grant", { name: person.name, grants: ["gate:bypass"] });
    const [working, inChild] = [heldStep(bash("cat .env")), heldStep("Helped.")];
    const start = call("start_run", { agent: "general", text: world.model.script(inChild.step).text });
    const { id } = await startScript(world, person, { ...input, mode: "bypass" }, start, working.step, "Done.");
    await Promise.all([working.reached, inChild.reached]);
    await world.admin.call("users.revoke", { name: person.name, grants: ["gate:bypass"] });
    await waitForEvent(person, id, "mode_changed");
    expect((await person.call("runs.list", { parent: id })).runs).toMatchObject([{ mode: "default" }]);
    working.open();
    expect(await person.ended(id)).toMatchObject({
      mode: "default",
      warnings: [expect.stringContaining("gate:bypass")],
    });
    expect(await person.events(id, "tool_refused")).toHaveLength(1);
    inChild.open();
  });

  test("a stopped run counts what it left", async () => {
    const held = heldStep("Never sent.");
    const { id } = await startScript(
      world,
      world.admin,
      input,
      bash(`git switch -qc side && ${COMMIT} && git switch -q -`),
      held.step,
    );
    await held.reached;
    await world.admin.call("runs.stop", { id, mode: "hard" });
    expect((await world.admin.ended(id)).deliveries).toMatchObject([{ commits: 0, unpushed: 1, uncommitted: 0 }]);
  });

  test("a thread keeps the model, effort and mode that a request named, and passes them to a child", async () => {
    const named = { model: "chat/m", effort: "high", mode: "auto" };
    const { run } = await world.play({ channel, ...named }, "First.");
    const child = (agent) => ({ calls: [{ tool: "start_run", input: { agent, text: "Help." } }] });
    const next = await world.play({ thread: run.thread }, child("general"), "Second.");
    expect(next.run).toMatchObject({ model: "chat/m", mode: "auto", effort: run.effort });
    expect(next.run.kept).toEqual(expect.arrayContaining(["model", "mode"]));
    const { runs } = await world.admin.call("runs.list", { parent: next.run.id });
    expect(runs).toMatchObject([{ model: "chat/m", mode: "auto" }]);

    await world.play({ thread: run.thread, model: "messages/m" }, "Third.");
    expect((await world.play({ thread: run.thread }, "Fourth.")).run).toMatchObject({
      model: "messages/m",
      mode: "auto",
    });
  });

  test("a follow-up during the write-up starts in default mode once the bypass grant is gone", async () => {
    const person = await world.server.addUser(`bypasser-${channel}`);
    await world.admin.call("users.grant", { name: person.name, grants: ["gate:bypass"] });
    const [working, writingUp] = [heldStep(bash("true")), heldStep("Written up.")];
    const { id, thread } = await startScript(world, person, { ...input, mode: "bypass" }, working.step, writingUp.step);
    await working.reached;
    await person.call("runs.stop", { id });
    await waitForEvent(person, id, "message", 2);
    working.open();
    await writingUp.reached;
    await world.admin.call("users.revoke", { name: person.name, grants: ["gate:bypass"] });
    const followUp = person.ask({ thread, text: world.model.script("Answered.").text });
    await waitForEvent(person, id, "message", 3);
    writingUp.open();
    expect(await followUp).toMatchObject({ mode: "default", warnings: [expect.stringContaining("gate:bypass")] });
  });
});

describe.skipIf(UNDER_TEST.length === 1)("on any harness", () => {
  test("the CLI prints the reply alone on stdout, and ends with the result and how to follow up", async () => {
    const { text } = world.model.script(bash(`${COMMIT} && git push -q`), "Pushed.");
    const { stdout, stderr } = await world.server.cli(["ask", "--repo", "modules", text]);
    const [run] = (await world.admin.call("runs.list", { limit: 1 })).runs;
    expect(stdout).toBe("Pushed.\n");
    expect(stderr.trimEnd().split("\n").slice(-6)).toEqual([
      `Branch ${run.branch}: 1 commit pushed.`,
      `Evidence for ${run.deliveries[0].head.slice(0, 7)}:`,
      "- The repo has no required checks, so the server ran none",
      expect.stringContaining("Warning: Skipped submodules, whose folders are empty: vendor/lib."),
      expect.stringMatching(/^Cost: \$0\.\d+$/),
      expect.stringMatching(new RegExp(`^Follow up with: \\S*switchboard ask --thread ${run.thread} "…"$`)),
    ]);
  });

  test("a looser mode stays only for the person who named it", async () => {
    const bob = await world.server.addUser("bob");
    const { run } = await world.play({ channel: "pi", mode: "auto" }, "First.");
    expect(await bob.ask({ thread: run.thread, text: "Hello" })).toMatchObject({ mode: "default", kept: [] });
    expect((await world.play({ thread: run.thread }, "Third.")).run.mode).toBe("auto");
  });

  test("what no request named follows the settings", async () => {
    const carol = await world.server.addUser("carol");
    const { thread } = await carol.ask({ text: "Hello" });
    await carol.call("config.set", { scope: "me", model: "chat/m" });
    expect(await carol.ask({ thread, text: "Again" })).toMatchObject({ model: "chat/m", kept: [] });
  });

  test("a command or a schedule that is sent again with its key happens once", async () => {
    const erin = await world.server.addUser("erin");
    const message = { text: '/handoff create "hello there"', idempotencyKey: "command" };
    const [first, again] = await Promise.all([1, 2].map(() => erin.call("ask", message)));
    expect([again, await erin.call("ask", message)]).toEqual([first, first]);
    expect((await erin.call("handoff.list")).handoffs).toHaveLength(1);

    const schedule = { cron: "0 17 29 2 *", text: "Hello", idempotencyKey: "schedule" };
    await Promise.all([1, 2].map(() => erin.call("schedules.add", schedule)));
    await erin.call("schedules.add", schedule);
    expect((await erin.call("schedules.list")).schedules).toHaveLength(1);
  });

  test("a comment and a review on GitHub carry the warnings, but no raw error", async () => {
    const sender = { id: 1, login: "gil", type: "User" };
    await world.server.addUser("gil");
    await world.admin.call("users.link", { name: "gil", githubId: sender.id });
    async function mention({ number, title, head }, agent, ...steps) {
      const { run } = await deliver(world.server, "issue_comment", {
        action: "created",
        repository: { id: api.id, full_name: "acme/api" },
        sender,
        issue: { number, title, pull_request: head && {} },
        comment: { id: number, body: `@switchboard agent:${agent} ${world.model.script(...steps).text}` },
      });
      return world.admin.ended(run);
    }

    const issue = api.addIssue({ title: "Fix it" });
    const run = await mention(issue, "coding", bash(COMMIT), "Done.", {
      error: { status: 400, message: "Out of credit" },
    });
    expect(run.warnings.join()).toContain("Out of credit");
    const { body } = await until(() => issue.comments[0]);
    expect(body).toMatch(/Warning: Skipped submodules.*Warning: The model failed after/s);
    expect(body).not.toContain("Out of credit");

    git(api.clone, "checkout", "-qb", "topic");
    commit(api.clone, { "topic.txt": "New\n" });
    git(api.clone, "push", "-q", "origin", "topic");
    const pull = api.addPull({ title: "Add a topic", head: "topic", base: "main" });
    await mention(pull, "review", approve(), "Fine.");
    expect(pull.reviews[0].body).toMatch(/Nothing to fix.*Warning: Skipped submodules/s);
  });

  test("a review in plan mode posts nothing on its pull request", async () => {
    git(api.clone, "checkout", "-qb", "planned");
    commit(api.clone, { "planned.txt": "New\n" });
    git(api.clone, "push", "-q", "origin", "planned");
    const pull = api.addPull({ title: "Add a plan", head: "planned", base: "main" });
    const text = `Review pull request #${pull.number} ${world.model.script(approve(), "Fine.").text}`;
    const run = await world.admin.ask({ repo: "api", agent: "review", mode: "plan", text });
    expect(run.status).toBe("succeeded");
    expect(run.warnings.join()).toContain("plan mode");
    expect(pull.reviews).toEqual([]);
  });

  test("a comparison shows what each run delivered, and its warnings", async () => {
    const { text } = world.model.script(bash(COMMIT), "Committed.", "");
    const { stdout } = await world.server.cli([
      "compare",
      "--cell",
      "pi:messages/m",
      "--repo",
      "modules",
      "--check",
      "true",
      text,
    ]);
    expect(stdout).toMatch(/check passed.*0 commits pushed, 1 commit not pushed\n {2}Warning: Skipped submodules/);
  });

  test("a request or a follow-up that is sent again with its key happens once", async () => {
    const held = heldStep("First.");
    const request = { text: world.model.script(held.step, "Second.").text, idempotencyKey: "one" };
    const [first, again] = await Promise.all([1, 2].map(() => world.admin.call("ask", request)));
    expect(again.id).toBe(first.id);
    await held.reached;
    const steer = { thread: first.thread, text: "And this", idempotencyKey: "two" };
    await Promise.all([1, 2].map(() => world.admin.call("ask", steer)));
    held.open();
    await world.admin.ended(first.id);
    expect(await world.admin.events(first.id, "message")).toHaveLength(2);
    expect(await world.admin.ask(steer)).toMatchObject({ id: first.id, reply: "Second." });

    const dave = await world.server.addUser("dave");
    expect((await dave.ask({ text: "Hello", idempotencyKey: "one" })).id).not.toBe(first.id);
  });
});
