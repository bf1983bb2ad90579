// What a run that answers on a forge is given, and where it may post.
import { describe, expect, test } from "vitest";
import { git } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { approve, shipScript } from "#e2e/support/review.ts";
import { until } from "#e2e/support/server.ts";
import { UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { addPerson, api, commentOn, follow, open, openPull, push, world } from "./world.ts";

// These depend on the harness's own transcript. What the others check is decided before a harness is involved.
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

    // A fork copies what was written on GitHub, so it gets no memories either.
    const [{ seq: step }] = await person.events(back.run.id, "tool_call");
    const forked = world.model.script(call("memory_recall", {}), "Forked.");
    await person.call("runs.fork", { id: back.run.id, step, text: forked.text, wait: true });
    expect(JSON.stringify(forked.requests[0].body)).toContain("PUBLIC-answer");
    expect(resultsIn(forked.requests[1]).at(-1)).not.toContain("SECRET");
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
});

test("a thread that began in a private Slack channel stays out of a mention", async () => {
  const { privateThread, mention } = await addPerson();
  const { say } = privateThread("SECRET-remark");
  const first = await say("in api: SECRET-request", push("slack.txt"), open, "SECRET-reply");
  expect(first.sent).toMatch(/SECRET-remark.*SECRET-request/);
  const asked = await mention(api.pulls.at(-1), "what is this?", "A file.");
  expect(asked.run.thread).toBe(first.run.thread);
  expect(asked.sent).not.toContain("SECRET");
});

test("a posted review is not given the Slack thread around its request, but the next private run is", async () => {
  const { privateThread } = await addPerson();
  const pull = openPull("from-slack");
  const { say } = privateThread("SECRET-remark");
  const first = await say(`agent:review in api: Review PR ${pull.number}`, approve(), "Reviewed once.");
  expect((await say("agent:explore what was said?", "This.")).sent).toMatch(/SECRET-remark.*Reviewed once/);
  expect(pull.reviews).toHaveLength(1);
  expect(first.sent).not.toContain("SECRET");
});

test("ship builds on its private thread, and publishes only its own request and what was pushed", async () => {
  const { privateThread } = await addPerson();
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
  const [{ mention }, other] = [await addPerson(), await addPerson()];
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

test("a bare mention only reads, also after one that wrote, and the thread posts nowhere else", async () => {
  const { mention } = await addPerson();
  const [issue, other] = ["A stranger's issue", "Another"].map((title) => api.addIssue({ title }));
  const otherPull = openPull("other");
  const bare = await mention(issue, "what is this?", call("start_run", { agent: "coding", text: "x" }), "A bug.");
  expect(bare.run.agent).toBe("explore");
  expect(bare.last.tools).not.toContain("forge_comment");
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
