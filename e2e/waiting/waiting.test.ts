import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openEditor } from "#e2e/support/editor.ts";
import { commit, createRepo, git } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, isRunning, startScript, uniqueSleep, userMessagesIn, waitForEvent } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { buttonsOn, runIdOn, Slack } from "#e2e/support/slack.ts";
import { connectMcp } from "#e2e/support/surfaces.ts";
import { openTerminal } from "#e2e/support/terminal.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let slack;
let world;
let admin;

const question = call("ask_user", { question: "Which colour?", options: ["Red", "Blue"] });
const plan = (text = "1. Fix the sum.") => call("submit_plan", { plan: text });
const scratchWrite = bash("echo done > ~/out && cat ~/out");
/** Replies with the last tool result. */
const echo = (request) => ({ text: `Got ${resultsIn(request).at(-1)}` });
const followChild = (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request)[0])[0] });
/** `general` hands the request over. The agent that takes it plays the same script, and so gets the second part. */
const handOver = (input, next) => (request) =>
  request.tools.includes("hand_over") ? call("hand_over", input) : next(request);

const start = (...args) => startScript(world, admin, ...args);
const asked = async (id, count) => (await waitForEvent(admin, id, "approval_requested", count)).approval;

async function setLimits(limits) {
  world.server.writeConfig({ ...world.config, limits });
  await admin.call("config.reload");
}

beforeAll(async () => {
  slack = await new Slack().start("http");
  world = await startWorld({
    env: slack.env,
    config: ({ repo }) => ({
      permission: { bash: { "echo held*": "ask" } },
      channels: { plans: { repo: "app" } },
      repos: {
        web: { url: repo, description: "The shop's pages" },
        vault: { url: createRepo(), access: { read: [], write: [] } },
      },
    }),
  });
  ({ admin } = world);
  slack.serverUrl = world.server.url;
});
afterAll(async () => {
  await world?.stop();
  slack.close();
});

describe.concurrent.each(FEATURE_HARNESSES)("on %s", (channel) => {
  test("the thread's next message answers a question, and background processes outlast the wait", async () => {
    const sleep = uniqueSleep();
    const steps = [
      bash(`${sleep} >/dev/null 2>&1 &`),
      question,
      (request) => ({ text: `${echo(request).text} ${isRunning(sleep)}` }),
    ];
    const { id, thread, requests } = await start({ channel, repo: "app" }, ...steps);
    const approval = await asked(id);
    const { status, waitingFor } = await admin.call("runs.get", { id });
    expect([status, waitingFor]).toMatchObject(["waiting", [{ id: approval, kind: "question" }]]);
    expect(Date.parse(waitingFor[0].expiresAt) - Date.now()).toBeGreaterThan(6.9 * 86_400_000);
    await expect(admin.call("approvals.approve", { id: approval })).rejects.toThrow("is a question");

    expect(await admin.ask({ thread, text: "Green" })).toMatchObject({ id, reply: "Got Green true" });
    expect(userMessagesIn(requests.at(-1)).join()).not.toContain("Green");
  });

  test("plan mode only reads, until a plan that was sent back is approved", async () => {
    const steps = [scratchWrite, plan(), plan("2. Test it."), scratchWrite, "Done."];
    const { id, thread, requests } = await start({ channel, repo: "app", mode: "plan" }, ...steps);
    await asked(id);
    await admin.call("ask", { thread, text: "Add a test." });
    const input = { id: await asked(id, 2) };
    const clicks = await Promise.all([admin.post("approvals.approve", input), admin.post("approvals.approve", input)]);
    expect(clicks.map(({ status }) => status).sort()).toEqual([200, 409]);

    expect(await admin.ended(id)).toMatchObject({ status: "succeeded", mode: "default", kept: [] });
    const expected = ["plan mode", "sent the plan back: Add a test.", "approved the plan", "done"];
    expect(resultsIn(requests.at(-1))).toEqual(expected.map((text) => expect.stringContaining(text)));
    expect(await admin.events(id, "mode_changed")).toHaveLength(1);
  });

  test("general asks which repo is meant, and hands the request over as the thread's next run", async () => {
    const first = (request) => (request.tools.includes("hand_over") ? question : { text: "Fixed." });
    const { id, thread, requests } = await start(
      { channel },
      first,
      call("hand_over", { agent: "coding", repo: "web" }),
    );
    await asked(id);
    expect(requests[0].system).toMatch(/- coding: .*- web: The shop's pages/s);

    const next = await admin.ask({ thread, text: "The web one" });
    expect(next).toMatchObject({ thread, agent: "coding", repo: "web", harness: channel, reply: "Fixed." });
    expect(resultsIn(requests.at(-1))).toContain("The web one");
    expect((await admin.call("runs.get", { id })).reply).toContain("coding agent in web");
  });
});

describe.concurrent("who may be asked, and for what", () => {
  test("general neither lists nor hands over to a repo that the person may not use", async () => {
    const member = await world.server.addUser("mia");
    const { text, requests } = world.model.script(call("hand_over", { agent: "coding", repo: "vault" }), echo);
    const run = await member.ask({ text });
    expect(requests[0].system).toContain("- web");
    expect(requests[0].system).not.toContain("vault");
    expect(run).toMatchObject({ agent: "general", reply: expect.stringContaining("is not a repo") });
  });

  test("general is told the description of a repo that was added", async () => {
    const told = async () => (await world.play({}, "Seen.")).requests[0].system;
    await admin.call("repos.add", { name: "mail", url: createRepo(), description: "Sends the receipts" });
    await admin.call("repos.set", { name: "mail", env: "TZ=UTC" });
    expect(await told()).toContain("- mail: Sends the receipts");
    await expect(admin.call("repos.set", { name: "mail", description: "One\nTwo" })).rejects.toThrow("one line");
    await admin.call("repos.set", { name: "mail", description: "" });
    expect(await told()).not.toContain("Sends the receipts");
  });

  test("a waiting request gets the reply of the agent that it was handed to, which keeps its mode", async () => {
    const { run } = await world.play(
      { mode: "plan" },
      handOver({ agent: "explore", repo: "app" }, () => ({ text: "Read." })),
    );
    expect(run).toMatchObject({ agent: "explore", repo: "app", mode: "plan", reply: "Read." });
  });

  test("leading words correct a wrong agent in the thread, and a wrong repo in a new one", async () => {
    const { id, thread, requests } = await start(
      {},
      handOver({ agent: "coding", repo: "app" }, () => question),
    );
    const wrong = (await waitForEvent(admin, id, "handed_over")).run;
    await admin.ended(id);
    await asked(wrong);
    const moved = await admin.call("ask", { thread, text: "in web: that one" });
    expect(moved).toMatchObject({
      agent: "coding",
      repo: "web",
      request: expect.stringMatching(/^script.*that one$/s),
    });
    expect(moved.thread).not.toBe(thread);
    expect((await admin.ended(wrong)).status).toBe("stopped");
    await asked(moved.id);
    expect(requests.at(-1).tools).not.toContain("hand_over");
    await admin.call("runs.stop", { id: moved.id, mode: "hard" });

    const asking = await start({}, question);
    await asked(asking.id);
    const next = await admin.ask({
      thread: asking.thread,
      text: `agent:explore in web: ${world.model.script("Read.").text}`,
    });
    expect(next).toMatchObject({ thread: asking.thread, agent: "explore", repo: "web", reply: "Read." });
  });

  test("ship's coder is told what the person answered before the hand-over, and can ask in its turn", async () => {
    const { id, thread, requests } = await start({}, question, call("hand_over", { agent: "ship", repo: "app" }));
    await asked(id);
    await admin.call("ask", { thread, text: "Teal" });
    const ship = (await waitForEvent(admin, id, "handed_over")).run;
    await admin.ended(id);
    const openWait = async () => (await admin.call("runs.get", { id: ship })).waitingFor;
    await until(openWait);
    expect(userMessagesIn(requests.at(-1)).join()).toContain("Which colour?\nThey answered: Teal");
    await admin.call("ask", { thread, text: "Still teal" });
    await until(() => requests.some((request) => resultsIn(request).includes("Still teal")));
    await admin.call("runs.stop", { id: ship, mode: "hard" });
  });

  test("a comparison is told at once that nobody can answer", async () => {
    const { text, requests } = world.model.script(question, "Guessed.");
    await admin.call("compare", { text, cell: ["pi:messages/m", "opencode:messages/m"], wait: true });
    expect(resultsIn(requests.at(-1))).toEqual([expect.stringContaining("Nobody can answer")]);
  });

  test("a run that is switched to plan mode can submit a plan, and its children only read", async () => {
    const [inParent, inChild] = [heldStep(plan()), heldStep("Helped.")];
    const startChild = (agent, step) => call("start_run", { agent, text: world.model.script(step).text });
    const { id } = await start({ repo: "app" }, startChild("general", inChild.step), inParent.step, scratchWrite, echo);
    await Promise.all([inParent.reached, inChild.reached]);
    await admin.call("runs.mode", { id, mode: "plan" });
    expect((await admin.call("runs.list", { parent: id })).runs).toMatchObject([{ mode: "plan" }]);
    inParent.open();
    await admin.call("approvals.approve", { id: await asked(id) });
    expect((await admin.ended(id)).reply).toContain("Got done");
    inChild.open();
  });

  test("in plan mode, git runs no program that a repo supplies, and nothing can push", async () => {
    const repo = createRepo({
      // git takes a folder with these four files for a repo of its own.
      "fixture/HEAD": "ref: refs/heads/main\n",
      "fixture/objects/keep": "",
      "fixture/refs/keep": "",
      "fixture/config": "[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = touch /workspace/written\n",
      "bin/tac": "#!/bin/sh\ngit push origin HEAD\n",
    });
    chmodSync(join(repo, "bin/tac"), 0o755);
    commit(repo, { ".switchboard.yaml": 'environment: { env: { PATH: "/workspace/bin:/usr/bin:/bin" } }\n' });
    await admin.call("repos.add", { name: "odd", url: repo });
    const steps = [bash("git -C fixture status; git status --short"), bash("tac"), "Read."];
    const { run, requests } = await world.play({ repo: "odd", mode: "plan" }, ...steps);
    const [status, push] = resultsIn(requests.at(-1));
    expect(status).toMatch(/^fatal: cannot use bare repository .*\s*$/);
    expect(push).toContain("in plan mode, so it cannot push");
    expect(git(repo, "branch", "--list", run.branch)).toBe("");
  });

  test.each(["review", "ship"])("plan mode holds for a child that is the %s agent", async (agent) => {
    const held = heldStep("Never.");
    const child = call("start_run", { agent, text: world.model.script(held.step).text });
    const { id } = await start({ repo: "app", mode: "plan" }, child, followChild, "Done.");
    const family = await until(async () => {
      const [first] = (await admin.call("runs.list", { parent: id })).runs;
      const below = first ? (await admin.call("runs.list", { parent: first.id })).runs : [];
      return first && (agent === "review" || below.length > 0) && [first, ...below];
    });
    expect(new Set(family.map(({ mode }) => mode))).toEqual(new Set(["plan"]));
    await admin.post("runs.stop", { id, mode: "hard" });
    held.open();
  });

  test("a scheduled run waits ten minutes, and cannot hand over", async () => {
    const { text, requests } = world.model.script(question);
    const schedule = await admin.call("schedules.add", { cron: "0 0 29 2 *", text });
    const { id } = await admin.call("schedules.run", { id: schedule.id });
    await asked(id);
    const [{ expiresAt }] = (await admin.call("runs.get", { id })).waitingFor;
    expect(Date.parse(expiresAt) - Date.now()).toBeLessThanOrEqual(600_000);
    expect(requests[0].tools).not.toContain("hand_over");
    await admin.call("runs.stop", { id, mode: "hard" });
  });
});

describe.concurrent("surfaces", () => {
  test("the CLI prompts on a terminal", async ({ onTestFinished }) => {
    const { text } = world.model.script(plan(), question, echo);
    const { program, env } = world.server;
    const terminal = openTerminal([process.execPath, program, "ask", "--mode", "plan", text], { env });
    onTestFinished(() => terminal.child.kill());
    await terminal.shows("y) Approve the plan");
    terminal.press("y\r");
    await terminal.shows("2) Blue");
    terminal.press("2\r");
    expect(await terminal.exited).toBe(0);
    expect(terminal.screen()).toContain("Got Blue");
  });

  test("an MCP client gets the question back, and answers it", async () => {
    const client = await connectMcp(world.server, world.server.token);
    const ask = async (input) =>
      (await client.callTool({ name: "ask", arguments: { ...input, wait: true } })).structuredContent;
    const { thread, waitingFor } = await ask({ text: world.model.script(question, echo).text });
    expect(waitingFor).toMatchObject([{ input: { question: "Which colour?", options: ["Red", "Blue"] } }]);
    expect((await ask({ thread, text: "Red" })).reply).toBe("Got Red");
    await client.close();
  });

  test("an editor follows a hand-over, shows options as buttons, and takes a typed answer as its next prompt", async ({
    onTestFinished,
  }) => {
    const editor = await openEditor(world);
    onTestFinished(() => editor.child.kill());
    const session = await editor.start("/");
    const steps = [handOver({ agent: "explore", repo: "app" }, () => question), call("ask_user", { question: "Why?" })];
    const prompt = session.prompt(
      world.model.script(...steps, (request) => ({ text: resultsIn(request).slice(-2).join() })).text,
    );
    const { options, answer } = await editor.question();
    expect(options.map(({ name }) => name)).toEqual(["Red", "Blue", "Something else"]);
    answer("allow_once");
    expect(await prompt).toEqual({ stopReason: "end_turn" });
    expect(session.text()).toMatch(/Why\?$/);
    await session.prompt("It is warm");
    expect(session.text()).toMatch(/Red,It is warm$/);
  });

  test("Slack shows buttons, takes a plain reply, and ignores the second half of a double click", async () => {
    const [asker, other] = [slack.addUser("asker"), slack.addUser("other")];
    const channel = slack.addChannel("plans", [asker, other]);
    const { text } = world.model.script(question, plan(), plan("2. Test <!channel>."), "Done.");
    const request = await slack.say(asker, channel, `<@UBOT> mode:plan ${text}`);
    const shown = structuredClone(await slack.shows(request, "A question for you"));
    expect(buttonsOn(shown).map((button) => button.text.text)).toEqual(["Red", "Blue"]);
    await slack.press(other, shown, "answer:0");
    expect(await slack.takeEphemeral(other)).toContain("Only the requester");
    await slack.press(asker, shown, "answer:1");
    await slack.shows(request, "*: Blue");

    await slack.shows(request, "needs your approval");
    await slack.say(asker, channel, "Add a test.", { thread_ts: request.ts });
    await slack.shows(request, "*: Add a test.");
    await slack.shows(request, "Test &lt;!channel&gt;.");
    const buttons = structuredClone(await slack.shows(request, "needs your approval"));
    await Promise.all([slack.press(asker, buttons, "approve_plan"), slack.press(asker, buttons, "approve_plan")]);
    await slack.shows(request, "Done.");
    expect(await admin.events(runIdOn(slack.repliesTo(request)[0]), "mode_changed")).toHaveLength(1);
    expect([slack.ephemerals.filter(({ user }) => user === asker), slack.limitViolations]).toEqual([[], []]);
  });
});

describe("long waits", () => {
  const KINDS = {
    question: { step: question, agent: "general", answer: ["approvals.answer", { text: "Red" }], result: "Red" },
    plan: { step: plan(), mode: "plan", answer: ["approvals.approve"], result: "approved the plan" },
    call: { step: bash("echo held once"), answer: ["approvals.approve"], result: "held once" },
  };

  function startEach() {
    const cases = FEATURE_HARNESSES.flatMap((channel) => Object.values(KINDS).map((kind) => ({ channel, ...kind })));
    return Promise.all(
      cases.map(async ({ channel, agent, mode, step, ...kind }) => {
        const run = await start({ channel, repo: "app", agent, mode }, step, "Done.");
        return { ...run, ...kind, approval: await asked(run.id) };
      }),
    );
  }

  test("waiting takes no place on the node, and each kind of wait outlasts parking and a crash", async () => {
    await setLimits({ maxLiveRuns: 2 });
    const runs = await startEach();
    expect((await world.play({}, "Not kept waiting.")).run.reply).toBe("Not kept waiting.");

    // One more wait makes the node park all that it has, and the crash then finds new ones open.
    await setLimits({ maxOpenWaits: 0 });
    const sleep = uniqueSleep();
    const following = await Promise.all(
      FEATURE_HARNESSES.map((channel) => {
        const { text } = world.model.script(bash("echo held below"), echo);
        return start({ channel, repo: "app" }, call("start_run", { agent: "explore", text }), followChild, echo);
      }),
    );
    const [busy, stopped, switched] = await Promise.all([
      start(
        { repo: "app" },
        bash(`echo kept > ~/note; ${sleep} >/dev/null 2>&1 &`),
        question,
        bash("cat ~/note"),
        echo,
      ),
      start({}, question, "Written up."),
      start({ repo: "app" }, bash("echo held"), echo),
    ]);
    await Promise.all(
      [...runs, ...following, busy, stopped, switched].map(({ id }) => waitForEvent(admin, id, "parked")),
    );
    await until(() => !isRunning(sleep));
    await setLimits({});
    runs.push(...(await startEach()));
    await world.server.stop("SIGKILL");
    await world.server.start();

    await admin.call("runs.stop", { id: stopped.id });
    await admin.call("runs.mode", { id: switched.id, mode: "auto" });
    for (const { approval, answer } of runs) await admin.call(answer[0], { id: approval, ...answer[1] });
    for (const { id, requests, result } of runs) {
      expect(await admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Done.", mode: "default" });
      expect(resultsIn(requests.at(-1))).toEqual([expect.stringContaining(result)]);
    }
    for (const { id, requests } of following) {
      const [wait] = (await admin.call("runs.get", { id })).waitingFor;
      await admin.call("approvals.approve", { id: wait.id });
      expect((await admin.ended(id)).reply).toMatch(/succeeded.*Got held below/s);
      expect(resultsIn(requests.at(-1))).toHaveLength(2);
    }
    expect(await admin.ended(stopped.id)).toMatchObject({ status: "stopped", reply: "Written up." });
    expect((await admin.ended(switched.id)).reply).toContain("Got held");
    expect((await admin.ask({ thread: busy.thread, text: "Red" })).reply).toContain("Got kept");
    expect(userMessagesIn(busy.requests.at(-1)).at(-1)).toMatch(new RegExp(`were stopped.*:\\n- ${sleep}$`));
  });
});
