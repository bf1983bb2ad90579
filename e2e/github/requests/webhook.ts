import { describe, expect, test } from "vitest";
import { commit, git } from "#e2e/support/files.ts";
import { deliver } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { approve } from "#e2e/support/review.ts";
import { heldStep } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { admin, api, commentOn, ERIN, erin, github, mention, openPull, repository, world } from "./world.ts";

const STRANGER = { id: 666, login: "stranger", type: "User" };

describe("the webhook", () => {
  test("a known person's mention starts one run however often it is delivered, another steers it, and the reply is posted once", async () => {
    const issue = api.addIssue({ title: "A question", body: "Background words." });
    const thinking = heldStep(call("forge_read_file", { repo: "web", path: "index.html" }));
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
    thinking.open();
    expect(await admin.ended(started[0].run)).toMatchObject({
      status: "succeeded",
      requester: "erin",
      channel: "github",
      repo: "api",
    });
    expect(requests[0].messages[0].text).toContain("Background words.");
    expect(resultsIn(requests.at(-1))[0]).toContain("may read only its own repo");

    await until(() => looks().length >= 2);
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

  test("a thread from elsewhere that a mention has joined can no longer read other repos", async () => {
    const { text } = world.model.script(
      bash("git commit -q --allow-empty -m Empty && git push"),
      call("forge_open_pull_request", { title: "Joined" }),
      "Done.",
    );
    const { thread } = await erin.ask({ text, repo: "api" });
    await erin.ended((await mention(api.pulls.at(-1), `@switchboard ${world.model.script("Noted.").text}`)).run);
    const later = world.model.script(call("forge_read_file", { repo: "web", path: "index.html" }), "Done.");
    await erin.ask({ text: later.text, thread });
    expect(resultsIn(later.requests.at(-1)).at(-1)).toContain("may read only its own repo");
  });

  test("work asked for on a pull request starts from its head, and is proposed to its branch", async () => {
    const pull = openPull("stack-on-me");
    const { text } = world.model.script(
      bash("git rm -q stack-on-me.txt && git commit -qm Remove && git push"),
      call("forge_open_pull_request", { title: "Remove" }),
      "Done.",
    );
    const run = await admin.ended((await mention(pull, `@switchboard agent:coding ${text}`)).run);
    expect(api.pulls.at(-1)).toMatchObject({ head: { ref: run.branch }, base: { ref: "stack-on-me" } });
  });

  test("asked to review, it reviews that pull request, and the next mention is not a reviewer's", async () => {
    const pull = openPull("look-at-me");
    const reviewed = await mention(pull, `@switchboard review main ${world.model.script(approve(), "Good.").text}`);
    expect(await admin.ended(reviewed.run)).toMatchObject({ status: "succeeded", agent: "review" });
    expect(pull.reviews).toMatchObject([{ commit_id: pull.head.sha }]);
    const next = await mention(pull, `@switchboard ${world.model.script("Noted.").text}`);
    expect(await admin.ended(next.run)).toMatchObject({ agent: "explore" });
  });

  test("each new head is reviewed once, at that commit, and stops the review of the head before", async () => {
    const slow = heldStep(approve());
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
