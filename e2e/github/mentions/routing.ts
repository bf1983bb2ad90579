// Which thread and which run a mention reaches.
import { expect, test } from "vitest";
import { commit, git } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { approve } from "#e2e/support/review.ts";
import { heldStep } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { addPerson, api, open, openPull, push, world } from "./world.ts";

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

test("a question is posted as a comment, the next mention answers it, and general cannot hand over", async () => {
  const { person, comment } = await addPerson();
  const issue = api.addIssue({ title: "Unclear" });
  const question = call("ask_user", { question: "Which version?", options: ["1.x", "2.x"] });
  const { text, requests } = world.model.script(question, call("hand_over", { agent: "coding" }), "Done.");
  const { run } = await comment(issue, `agent:general ${text}`);
  await until(() => issue.comments.some(({ body }) => body.includes("Which version?\n\n- 1.x\n- 2.x")));
  expect(await comment(issue, "2.x")).toMatchObject({ run });
  const { thread } = await person.ended(run);
  expect(resultsIn(requests.at(-1))[0]).toBe("2.x");
  expect((await person.call("runs.list", { thread })).runs).toMatchObject([{ agent: "general", reply: "Done." }]);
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
