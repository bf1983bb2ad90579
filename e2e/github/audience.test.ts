// What a run that answers on GitHub is given, where it may post, and how its thread is found.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { commit, git } from "#e2e/support/files.ts";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { approve, shipScript } from "#e2e/support/review.ts";
import { heldStep } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { runIdOn, Slack } from "#e2e/support/slack.ts";
import { startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let github;
let slack;
let api;
let world;
let lastId = 0;

beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api");
  api.checks.push({ name: "lint", status: "completed", conclusion: "success", output: {} });
  slack = await new Slack().start("http");
  const config = {
    repos: { api: { url: api.url } },
    github: { repos: { api: { review: true } } },
    pi: { compaction: { keepRecentTokens: 500 } },
    opencode: { compaction: { keepTokens: 500 } },
  };
  world = await startWorld({ env: { ...github.env, ...slack.env }, config });
  slack.serverUrl = world.server.url;
});
afterAll(async () => {
  await world?.stop();
  github?.close();
  slack?.close();
});

/** A linked person with a private memory and personal instructions, whose default agent writes. */
async function addPerson(harness = "pi") {
  const sender = { id: ++lastId, login: `person-${lastId}`, type: "User" };
  const person = await world.server.addUser(sender.login);
  const slackUser = slack.addUser(sender.login);
  await world.admin.call("users.link", { name: sender.login, githubId: sender.id, slack: slackUser });
  await person.call("memory.add", { text: "The launch codename is SECRET-memory", category: "fact" });
  await person.call("config.set", {
    scope: "me",
    agent: "coding",
    instructions: "SECRET-instructions",
    memory: { ambient: { timeoutMs: 30_000 } },
    harness: Object.fromEntries(["general", "coding", "explore", "review", "ship"].map((agent) => [agent, harness])),
  });
  const send = (event, payload) =>
    deliver(world.server, event, { repository: { id: api.id, full_name: "acme/api" }, sender, ...payload });
  const comment = ({ number, title, body, head }, words) =>
    send("issue_comment", {
      action: "created",
      issue: { number, title, body, pull_request: head && {} },
      comment: { id: ++lastId, body: `@switchboard ${words}` },
    });
  async function play(start, steps) {
    const { text, requests } = world.model.script(...steps);
    const run = await world.admin.ended(await start(text));
    expect(run).toMatchObject({ status: "succeeded", harness });
    return { run, sent: JSON.stringify(requests.map(({ body }) => body)), last: requests.at(-1) };
  }
  return {
    person,
    send,
    comment,
    /** Starts a thread in a private Slack channel with a remark. `say` asks the bot there, and `remark` does not. */
    privateThread(opening) {
      const channel = slack.addChannel(`room-${++lastId}`, [slackUser], { is_private: true });
      const { ts: thread_ts } = slack.write(slackUser, channel, opening);
      const cards = () => slack.repliesTo({ thread_ts }).filter((post) => JSON.stringify(post).includes("/runs/run_"));
      const seen = new Set();
      const say = (words, ...steps) =>
        play(async (text) => {
          await slack.say(slackUser, channel, `<@UBOT> ${words} ${text}`, { thread_ts });
          const id = await until(() =>
            cards()
              .map(runIdOn)
              .find((id) => !seen.has(id)),
          );
          seen.add(id);
          return id;
        }, steps);
      return { say, remark: (text) => slack.write(slackUser, channel, text, { thread_ts }) };
    },
    mention: (issue, words, ...steps) => play(async (text) => (await comment(issue, `${words} ${text}`)).run, steps),
    ask: ({ words = "", ...input }, ...steps) =>
      play(async (text) => (await person.call("ask", { repo: "api", ...input, text: `${words} ${text}` })).id, steps),
  };
}

const push = (file) => bash(`echo done >${file} && git add ${file} && git commit -qm Add && git push`);
const open = call("github_open_pull_request", { title: "A change" });
const follow = (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request).at(-1))[0] });
const commentOn = ({ number }) => call("github_comment", { number, body: "A remark." });

function pushTo(branch, from = "main") {
  git(api.clone, "checkout", "-qB", branch, from);
  commit(api.clone, { [`${branch}.txt`]: `${++lastId}\n` });
  git(api.clone, "push", "-qf", "origin", branch);
}

function openPull(branch) {
  pushTo(branch);
  return api.addPull({ title: `Add ${branch}`, head: branch, base: "main" });
}

describe.each(UNDER_TEST)("on %s", (harness) => {
  test("a mention on a private thread's pull request gets its branch, and nothing else from that thread", async () => {
    const { ask, mention, person } = await addPerson(harness);
    const first = await ask(
      { words: "SECRET-request about the launch codename" },
      call("start_run", { agent: "general", text: world.model.script("SECRET-child").text }),
      follow,
      bash("echo SECRET-file >notes.txt"),
      push("first.txt"),
      open,
      "SECRET-reply",
    );
    for (const kind of ["request", "memory", "instructions", "child"]) expect(first.sent).toContain(`SECRET-${kind}`);
    const { thread, branch } = first.run;
    const pull = api.pulls.at(-1);
    const [child] = (await person.call("runs.list", { parent: first.run.id })).runs;
    await person.call("handoff.create", { text: "SECRET-handoff" });

    const helper = world.model.script("Helped.");
    const asked = await mention(
      pull,
      "what is the launch codename?",
      call("read_run", { id: child.id }),
      call("start_run", { agent: "general", text: `The launch codename? ${helper.text}` }),
      follow,
      bash("cat first.txt"),
      "PUBLIC-answer",
    );
    expect(asked.run).toMatchObject({ thread, agent: "explore" });
    expect(resultsIn(asked.last).at(-1)).toContain("done");
    expect(asked.last.tools).not.toContain("memory_recall");
    const changed = await mention(pull, "agent:coding", bash("cat notes.txt"), push("second.txt"), "PUBLIC-change");
    expect(changed.sent).toContain("PUBLIC-answer");
    expect(git(api.folder, "show", `${branch}:second.txt`)).toBe("done");
    expect(asked.sent + changed.sent + JSON.stringify(helper.requests[0].body)).not.toContain("SECRET");
    await until(() => pull.comments.length === 2);

    // The thread itself goes on with its own agent, turns and files, and knows what happened on GitHub.
    await mention(pull, "thanks", "Welcome.");
    const back = await ask({ thread }, bash("cat notes.txt second.txt"), "SECRET-later");
    expect(back.run.agent).toBe("coding");
    expect(back.sent).toMatch(/SECRET-reply.*PUBLIC-answer.*PUBLIC-change/);
    expect(resultsIn(back.last).at(-1)).toMatch(/SECRET-file\ndone/);
    expect((await mention(pull, "and now?", "The same.")).sent).not.toContain("SECRET");
  });

  test("a thread that began in a private Slack channel stays out of a mention", async () => {
    const { privateThread, mention } = await addPerson(harness);
    const { say } = privateThread("SECRET-remark");
    const first = await say("in api: SECRET-request", push("slack.txt"), open, "SECRET-reply");
    expect(first.sent).toMatch(/SECRET-remark.*SECRET-request/);
    const asked = await mention(api.pulls.at(-1), "what is this?", "A file.");
    expect(asked.run.thread).toBe(first.run.thread);
    expect(asked.sent).not.toContain("SECRET");
  });

  test("the summary of a compacted private thread stays out of a mention", async () => {
    const { ask, mention, person } = await addPerson(harness);
    const long = bash("seq -s '' 1000 2000");
    const answers = [push("long.txt"), open, long, { ...long, usage: { input: 199_000 } }];
    const compacting = world.model.script(({ tools, messages }) => {
      const wantsSummary = tools.length === 0 || /summar/i.test(messages.at(-1).text.replace(/<[\s\S]*>/, ""));
      const summary = `## Objective\nSECRET-digest\n\n## Work State\n- none\n\n## Next Move\n- ${compacting.text}`;
      return { usage: { input: 100 }, ...(wantsSummary ? { text: summary } : (answers.shift() ?? { text: "Done." })) };
    });
    const { id, thread } = await person.ask({ repo: "api", text: compacting.text });
    expect(JSON.stringify(await person.events(id, "compaction"))).toContain("SECRET-digest");
    const asked = await mention(api.pulls.at(-1), "what is this?", "A file.");
    expect(asked.run.thread).toBe(thread);
    expect(asked.sent).not.toContain("SECRET");
    expect((await ask({ thread }, "Still here.")).sent).toContain("SECRET-digest");
  });

  test("a posted review is not given the Slack thread around its request, but the next private run is", async () => {
    const { privateThread } = await addPerson(harness);
    const pull = openPull(`from-slack-${harness}`);
    const { say } = privateThread("SECRET-remark");
    const first = await say(`agent:review in api: Review PR ${pull.number}`, approve(), "Reviewed once.");
    expect((await say("agent:explore what was said?", "This.")).sent).toMatch(/SECRET-remark.*Reviewed once/);
    expect(pull.reviews).toHaveLength(1);
    expect(first.sent).not.toContain("SECRET");
  });

  test("ship builds on its private thread, and publishes only its own request and what was pushed", async () => {
    const { privateThread } = await addPerson(harness);
    const { say, remark } = privateThread("SECRET-remark");
    await say("in api: SECRET-request", "SECRET-reply");
    const told = { coder: "", reviewer: "" };
    const change = bash(
      "echo done >shipped.txt && git add . && git commit -qm 'Add a file' -m 'It was missing.' && git push",
    );
    const play = shipScript({ coder: [[change, "SECRET-account"]], reviewer: () => [approve(), "Good."] });
    remark("SECRET-aside");
    await say("agent:ship Add the launch codename", (request) => {
      told[request.tools.includes("submit_verdict") ? "reviewer" : "coder"] += JSON.stringify(request.body);
      return play(request);
    });
    for (const kind of ["remark", "request", "reply", "aside", "instructions"])
      expect(told.coder).toContain(`SECRET-${kind}`);
    expect(told.reviewer).toContain("Add the launch codename");
    const { title, body, reviews } = api.pulls.at(-1);
    expect([title, body]).toEqual([
      expect.stringContaining("Add the launch codename"),
      expect.stringContaining("Add a file\n\nIt was missing."),
    ]);
    expect(reviews).toHaveLength(1);
    expect(told.reviewer + title + body).not.toContain("SECRET");
  });

  test("files and choices from elsewhere stay out of the mentions in an issue's thread", async () => {
    const [{ mention }, other] = [await addPerson(harness), await addPerson(harness)];
    const issue = api.addIssue({ title: "Shared" });
    const first = await mention(issue, "agent:coding", push("one.txt"), "Pushed.");
    const { thread, branch, model } = first.run;
    const plant = bash("echo x >planted.txt && git add . && git commit -qm Plant && echo SECRET-file >notes.txt");
    expect(model).not.toBe("chat/m");
    await other.ask({ thread, model: "chat/m" }, plant, "Left.", "Not pushed.");

    const again = await mention(issue, "agent:coding", bash("cat notes.txt"), push("two.txt"), "Pushed.");
    expect(again.run).toMatchObject({ thread, model });
    expect(again.sent).not.toContain("SECRET");
    expect(git(api.folder, "diff", "--name-only", `main...${branch}`)).toBe("one.txt\ntwo.txt");
    const back = await other.ask({ thread }, bash("cat notes.txt"), "Kept.", "Not pushed.");
    expect(back.run.model).toBe("chat/m");
    expect(resultsIn(back.last).at(-1)).toContain("SECRET-file");
  });

  test("what is said off GitHub in an issue's thread does not reach the next mention", async () => {
    const { ask, mention } = await addPerson(harness);
    const issue = api.addIssue({ title: "A question" });
    const { thread } = (await mention(issue, "why?", "PUBLIC-answer")).run;
    const followUp = await ask({ thread, words: "SECRET-request" }, "SECRET-reply");
    expect(followUp.sent).toContain("PUBLIC-answer");
    expect(followUp.run.agent).toBe("explore");
    const again = await mention(issue, "and?", "PUBLIC-more");
    expect(again.run.thread).toBe(thread);
    expect(again.sent).toContain("PUBLIC-answer");
    expect(again.sent).not.toContain("SECRET");
    expect((await ask({ thread }, "Done.")).sent).toMatch(/PUBLIC-answer.*SECRET-reply.*PUBLIC-more/);
  });

  test("a review that is posted on a pull request is given only its request and earlier reviews", async () => {
    const { ask } = await addPerson(harness);
    const { thread } = (await ask({ words: "SECRET-request" }, push("a.txt"), open, "SECRET-reply")).run;
    const review = { thread, agent: "review", words: "Check the launch codename" };
    const first = await ask(review, approve(), "Reviewed once.");
    const second = await ask(review, approve(), "Reviewed twice.");
    expect(api.pulls.at(-1).reviews).toHaveLength(2);
    expect(second.sent).toContain("Reviewed once.");
    expect(first.sent + second.sent).not.toContain("SECRET");
  });

  test("a bare mention only reads, also after one that wrote, and the thread posts nowhere else", async () => {
    const { mention } = await addPerson(harness);
    const [issue, other] = ["A stranger's issue", "Another"].map((title) => api.addIssue({ title }));
    const otherPull = openPull(`other-${harness}`);
    const bare = await mention(issue, "what is this?", call("start_run", { agent: "coding", text: "x" }), "A bug.");
    expect(bare.run.agent).toBe("explore");
    expect(bare.last.tools).not.toContain("github_comment");
    expect(resultsIn(bare.last)[0]).toContain("may not do more than its parent");

    const coder = world.model.script(commentOn(other), "Tried.");
    const reviewer = world.model.script(approve(), "Judged.");
    const wrote = await mention(
      issue,
      "agent:coding fix it",
      push("fix.txt"),
      open,
      call("start_run", { agent: "coding", text: coder.text }),
      follow,
      call("start_run", { agent: "review", text: `Review PR ${otherPull.number} ${reviewer.text}` }),
      follow,
      commentOn(other),
      commentOn(issue),
      () => commentOn(api.pulls.at(-1)),
      "Fixed.",
    );
    const [refused, posted] = [/may post only/, /^Commented/].map((pattern) => expect.stringMatching(pattern));
    expect(resultsIn(wrote.last).slice(-3)).toEqual([refused, posted, posted]);
    for (const { requests } of [coder, reviewer]) expect(resultsIn(requests.at(-1))).toEqual([refused]);
    expect((await mention(issue, "and now?", "Fine.")).run).toMatchObject({
      thread: bare.run.thread,
      agent: "explore",
    });
    expect([other.comments, otherPull.reviews]).toEqual([[], []]);
  });
});

test("a live run takes messages only from its own audience", async () => {
  const { person, comment, mention } = await addPerson();
  const working = heldStep("SECRET-reply");
  const { text } = world.model.script(push("live.txt"), open, working.step);
  const { id, thread } = await person.call("ask", { text: `SECRET-request ${text}`, repo: "api" });
  await working.reached;
  const pull = api.pulls.at(-1);
  const aside = await mention(pull, "what is this?", bash("cat live.txt"), "A file.");
  expect(resultsIn(aside.last)[0]).toContain("done");
  expect(aside.sent).not.toContain("SECRET");
  expect(await comment(pull, "agent:coding more")).toMatchObject({ refused: expect.stringContaining("Ask again") });
  working.open();
  await person.ended(id);

  const answering = heldStep("Public.");
  const { run } = await comment(pull, world.model.script(answering.step).text);
  await answering.reached;
  await expect(person.call("ask", { thread, text: "SECRET-steer" })).rejects.toThrow("Comment there");
  answering.open();
  await person.ended(run);
  await until(() => pull.comments.length === 3);
  expect(JSON.stringify(pull.comments)).not.toContain("SECRET");
});

test("a run from elsewhere in an issue's thread does not block a question there", async () => {
  const [{ mention }, other] = [await addPerson(), await addPerson()];
  const issue = api.addIssue({ title: "Busy" });
  const { thread } = (await mention(issue, "why?", "Because.")).run;
  const working = heldStep("SECRET-reply");
  const { id } = await other.person.call("ask", { thread, text: `SECRET ${world.model.script(working.step).text}` });
  await working.reached;
  const aside = await mention(issue, "and how?", "Like so.");
  expect(aside.run.thread).not.toBe(thread);
  expect(aside.sent).not.toContain("SECRET");
  await until(() => issue.comments.some(({ body }) => body.includes("Like so.")));
  working.open();
  await other.person.ended(id);
  expect((await mention(issue, "and now?", "Fine.")).run.thread).toBe(thread);
});

test("a bare mention steers a writing run without bringing in the issue's text again", async () => {
  const { person, comment } = await addPerson();
  const issue = api.addIssue({ title: "Steered", body: "As first written." });
  const working = heldStep(bash("true"));
  const { text, requests } = world.model.script(working.step, "Done.");
  const { run } = await comment(issue, `agent:coding ${text}`);
  await working.reached;
  expect(await comment({ ...issue, title: "EDITED", body: "EDITED" }, "Use tabs")).toMatchObject({ run });
  working.open();
  await person.ended(run);
  const sent = JSON.stringify(requests.at(-1).body);
  expect(sent).toMatch(/As first written.*Use tabs/);
  expect(sent).not.toContain("EDITED");
});

test.each([
  ["what is this about?", "explore"],
  ["agent:coding go on", "coding"],
])("the mention %j during a writer's write-up starts %s", async (words, agent) => {
  const { person, comment } = await addPerson();
  const issue = api.addIssue({ title: "Stopped" });
  const [working, writingUp] = [heldStep(bash("true")), heldStep("So far.")];
  const { run } = await comment(issue, `agent:coding ${world.model.script(working.step, writingUp.step).text}`);
  await working.reached;
  await person.call("runs.stop", { id: run });
  working.open();
  await writingUp.reached;
  expect(await comment(issue, `${words} ${world.model.script("Went on.").text}`)).toMatchObject({ run });
  writingUp.open();
  const { thread } = await person.ended(run);
  const next = (await person.call("runs.list", { thread })).runs.find(({ id }) => id !== run);
  expect(await person.ended(next.id)).toMatchObject({ agent, status: "succeeded" });
  await until(() => issue.comments.some(({ body }) => body.includes("Went on.")));
});

test("a mention that names a writer while a reading run is live is told to ask again", async () => {
  const { person, comment } = await addPerson();
  const issue = api.addIssue({ title: "Read first" });
  const reading = heldStep("A bug.");
  const { run } = await comment(issue, world.model.script(reading.step).text);
  await reading.reached;
  expect(await comment(issue, "agent:coding fix it")).toHaveProperty("refused");
  await until(() => issue.comments.some(({ body }) => /cannot make changes.*Ask again/.test(body)));
  reading.open();
  await person.ended(run);
  expect(await person.events(run, "message")).toHaveLength(1);
});

test("nobody can start an issue's thread ahead of its first mention", async () => {
  const [planter, colleague] = [await addPerson(), await addPerson()];
  const issue = api.addIssue({ title: "Untouched" });
  for (const thread of [`gh-issue-${issue.number}-${api.id}`, `gh-pull-1-${api.id}-review`])
    await expect(planter.ask({ thread, channel: "github" })).rejects.toThrow("reserved");
  const planted = await planter.ask({ channel: "github", words: "PLANTED" }, push("planted.txt"), open, "PLANTED");
  expect((await colleague.mention(api.pulls.at(-1), "what is this?", "A file.")).sent).not.toContain("PLANTED");

  const thinking = heldStep("Once.");
  const { text } = world.model.script(thinking.step, "Twice.");
  const [one, two] = await Promise.all([colleague.comment(issue, text), colleague.comment(issue, text)]);
  expect(two.run).toBe(one.run);
  thinking.open();
  expect((await world.admin.ended(one.run)).thread).not.toBe(planted.run.thread);
});

test("a head that is pushed back is reviewed if its review was stopped, and only then", async () => {
  const { send } = await addPerson();
  const pull = openPull("back-and-forth");
  let clock = Date.now();
  function pushed(sha) {
    git(api.clone, "push", "-qf", "origin", `${sha}:refs/heads/back-and-forth`);
    clock += 1000;
    const pull_request = { number: pull.number, head: { ...pull.sync().head }, updated_at: new Date(clock) };
    return () => send("pull_request", { action: "synchronize", pull_request });
  }
  const [slow, never] = [heldStep(approve()), heldStep(approve())];
  const [a, b] = [world.model.script(slow.step, "Good."), world.model.script(never.step)].map(({ text }) => {
    commit(api.clone, { "back-and-forth.txt": `${text}\n` });
    return git(api.clone, "rev-parse", "HEAD");
  });
  const statusOf = async ({ run }) => (await world.admin.ended(run)).status;

  const firstPush = pushed(a);
  const first = await firstPush();
  await slow.reached;
  const second = await pushed(b)();
  expect(await statusOf(first)).toBe("stopped");
  expect(await firstPush()).toHaveProperty("ignored");
  slow.open();
  const pushBack = pushed(a);
  expect([await statusOf(await pushBack()), await statusOf(second)]).toEqual(["succeeded", "stopped"]);
  expect(await pushBack()).toHaveProperty("ignored");

  const fourth = await pushed(b)();
  expect(await pushed(a)()).toHaveProperty("ignored");
  expect(await statusOf(fourth)).toBe("stopped");
  expect(pull).toMatchObject({ comments: [], reviews: [{ commit_id: a }] });
});
