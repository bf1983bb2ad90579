import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resultsIn } from "#e2e/support/model.ts";
import {
  avoidMidnight,
  busyStep,
  heldStep,
  isRunning,
  startScript,
  uniqueSleep,
  userMessagesIn,
  waitForEvent,
} from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { openTerminal } from "#e2e/support/terminal.ts";
import { HARNESSES, IS_OPENCODE1, startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let world;
let server;
let admin;
const start = (...args) => startScript(world, admin, ...args);
const onEach = (make) => Promise.all(UNDER_TEST.map(make));
/** For what does not depend on OpenCode, and so need not be played on both of its versions. */
const testOnce = test.skipIf(IS_OPENCODE1);
const hostOf = async (id, count = 1) => (await waitForEvent(admin, id, "started", count)).facts.pid;

async function limit(limits) {
  server.writeConfig({ ...world.config, limits });
  await admin.call("config.reload");
}

/** A command that counts its runs and then hangs, followed by a look at the count. */
async function stuckRun(channel) {
  const sleep = uniqueSleep();
  const steps = [bash(`echo x >> count.txt; ${sleep}`), bash("cat count.txt"), "Done."];
  const run = await start({ channel, repo: "app" }, ...steps);
  // The shell's own command line holds the whole command, so this waits for the child.
  await until(() => isRunning(sleep, { exactly: true }));
  return { ...run, sleep };
}

/** A request's blocks in the order that a provider's cache reads them, without the marks that move along with it. */
function cacheKeyOf({ body: { tools, system = [], messages } }) {
  const blocks = messages.flatMap(({ content, ...message }) =>
    [content]
      .flat()
      .map((block) => ({ ...message, ...(typeof block === "string" ? { type: "text", text: block } : block) })),
  );
  return [...tools, ...system, ...blocks].map(({ cache_control: _, ...block }) => JSON.stringify(block));
}

/** Checks that each request begins with all of the one before it. */
function expectStablePrefix(requests, atLeast) {
  const prompts = requests.map(cacheKeyOf);
  expect(prompts.length).toBeGreaterThanOrEqual(atLeast);
  for (const [index, prompt] of prompts.slice(1).entries())
    expect(prompt.slice(0, prompts[index].length)).toEqual(prompts[index]);
}

async function expectResumed({ id, harness, requests, sleep }) {
  const run = await admin.ended(id);
  expect(run).toMatchObject({ status: "succeeded", reply: "Done.", harness });
  const [cut, count] = resultsIn(requests.at(-1));
  expect(cut).toContain("interrupted");
  expect(count.trim()).toBe("x");
  expect(run.facts.pid).toBe(await hostOf(id, 2));
  expect(run.facts.pid).not.toBe(await hostOf(id));
  expect(isRunning(sleep)).toBe(false);
}

beforeAll(async () => {
  world = await startWorld({ config: { permission: { external_directory: { "/etc/*": "ask" } } } });
  ({ server, admin } = world);
});
afterAll(() => world?.stop());

describe("after the server is killed", () => {
  const before = {};

  beforeAll(async () => {
    await onEach(async (channel) => {
      const on = { channel, repo: "app" };
      const [thinking, stopping] = [heldStep("Answered."), heldStep(bash("true"))];
      const [stuck, held, steered, stopped, { run: done }] = await Promise.all([
        stuckRun(channel),
        start(on, call("write", { path: "/etc/held", content: "x" }), "Went on."),
        start({ channel, model: "chat/m" }, thinking.step),
        start(on, stopping.step),
        world.play(on, bash("echo draft > draft.txt"), "Drafted."),
      ]);
      await Promise.all([thinking.reached, stopping.reached, waitForEvent(admin, held.id, "approval_requested")]);
      await admin.call("ask", { thread: steered.thread, text: "One more thing." });
      await admin.call("runs.stop", { id: stopped.id });
      before[channel] = { stuck, held, steered, stopped, done, open: () => [thinking.open(), stopping.open()] };
    });
    await server.stop("SIGKILL");
    const { pi, opencode } = world.config.channels;
    server.writeConfig({ ...world.config, channels: { pi: opencode, opencode: pi } });
    for (const { open } of Object.values(before)) open();
    await server.start();
  });
  afterAll(() => limit({}));

  describe.concurrent.each(UNDER_TEST)("on %s", (harness) => {
    test("the cut call reads as interrupted and never runs again, on the harness that the run began on", () =>
      expectResumed(before[harness].stuck));

    test("a held call is still listed, and runs once", async () => {
      const { id } = before[harness].held;
      const { approval } = await waitForEvent(admin, id, "approval_requested");
      expect(JSON.stringify(await admin.call("approvals.list"))).toContain(approval);
      await admin.call("approvals.approve", { id: approval });
      await expect(admin.call("approvals.approve", { id: approval })).rejects.toMatchObject({ status: 409 });
      await expect(admin.call("approvals.approve", { id: "apr_invented" })).rejects.toMatchObject({ status: 404 });
      expect(await admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Went on." });
      expect(await admin.events(id, "call_released")).toHaveLength(1);
      expect(await admin.events(id, "tool_result")).toHaveLength(1);
    });

    test("a queued follow-up is delivered once", async () => {
      const { id, requests } = before[harness].steered;
      expect((await admin.ended(id)).status).toBe("succeeded");
      expect(
        userMessagesIn(requests.at(-1))
          .join()
          .match(/One more thing/g),
      ).toHaveLength(1);
    });

    test("the start of the prompt is as it was, also with a follow-up and in another API format", async () => {
      const { stuck, steered } = before[harness];
      await Promise.all([admin.ended(stuck.id), admin.ended(steered.id)]);
      expectStablePrefix(stuck.requests, 3);
      expectStablePrefix(steered.requests, 2);
    });

    test("a soft stop still stands", async () => {
      const { id } = before[harness].stopped;
      expect((await admin.ended(id)).status).toBe("stopped");
      expect(await admin.events(id, "tool_result")).toEqual([]);
    });

    test("an earlier turn's uncommitted file is still there", async () => {
      const { requests } = await world.play({ thread: before[harness].done.thread }, bash("cat draft.txt"), "Seen.");
      expect(resultsIn(requests[1]).at(-1)).toContain("draft");
    });
  });
});

describe.each(UNDER_TEST)("a %s host", (channel) => {
  test("that is killed is replaced", async () => {
    const stuck = await stuckRun(channel);
    process.kill(await hostOf(stuck.id), "SIGKILL");
    await expectResumed(stuck);
  });

  test("keeps the start of the prompt from step to step, after a resume and in the next turn", async () => {
    const held = heldStep(bash("echo three"));
    const opening = { thinking: "Where to begin?", ...bash("echo one > one.txt", "Beginning.") };
    const { id, thread, requests } = await start(
      { channel, repo: "app" },
      opening,
      bash("echo two", "Going on."),
      held.step,
      "Done.",
    );
    await held.reached;
    // A step that the host never reported is made from the record, which gives it no thinking.
    await waitForEvent(admin, id, "text", 2);
    process.kill(await hostOf(id), "SIGKILL");
    await waitForEvent(admin, id, "started", 2);
    held.open();
    await admin.ended(id);
    const next = await world.play({ thread }, bash("echo four"), "Done again.");

    expectStablePrefix([...requests, ...next.requests], 7);
  });

  test("that a run keeps killing fails that run alone", async () => {
    const held = heldStep("Unharmed.");
    const bystander = await start({ channel }, held.step);
    await held.reached;
    const known = Promise.withResolvers();
    let kills = 0;
    const culprit = await start({ channel }, async () => {
      process.kill(await hostOf(await known.promise, ++kills), "SIGKILL");
      return new Promise(() => {});
    });
    known.resolve(culprit.id);
    expect(await admin.ended(culprit.id)).toMatchObject({
      status: "failed",
      error: expect.stringMatching(/host stopped \d times/),
    });
    held.open();
    expect(await admin.ended(bystander.id)).toMatchObject({ status: "succeeded", reply: "Unharmed." });
    expect((await admin.events(bystander.id, "started")).length).toBeLessThan(4);
    const isolated = await hostOf(bystander.id, (await admin.events(bystander.id, "started")).length);
    await until(() => !existsSync(`/proc/${isolated}`));
  });
});

test("a host that hangs is killed, and a run that was opening on it goes on", async () => {
  const hosts = await onEach(async (channel) => (await world.play({ channel }, "Hi.")).run.facts.pid);
  for (const pid of hosts) process.kill(pid, "SIGSTOP");
  const runs = await onEach((channel) => start({ channel }, "Got there."));
  await limit({ hostSilenceSeconds: 2 });
  await until(() => hosts.every((pid) => !existsSync(`/proc/${pid}`)));
  await limit({});
  for (const { id } of runs) expect(await admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Got there." });
});

testOnce("a host past its memory ceiling finishes its runs, and is replaced", async () => {
  const held = heldStep("Finished.");
  const { id } = await start({ channel: "pi" }, held.step);
  const pid = await hostOf(id);
  const megabytes = /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024;
  await limit({ hostMemoryMb: Math.round(megabytes * 0.75) });
  await until(async () => (await world.play({ channel: "pi" }, "Hi.")).run.facts.pid !== pid);
  await limit({});
  held.open();
  expect(await admin.ended(id)).toMatchObject({ status: "succeeded", facts: { pid } });
  await until(() => !existsSync(`/proc/${pid}`));
});

test("the limit on minutes ends in a write-up", async () => {
  await limit({ maxMinutes: 0.02 });
  await onEach(async (channel) => {
    const { run, events } = await world.play({ channel, repo: "app" }, busyStep({ pauseMs: 30 }));
    expect(run).toMatchObject({ status: "stopped", reply: "Written up." });
    expect(events.some(({ text }) => text?.includes("limits.maxMinutes"))).toBe(true);
  });
});

testOnce("a person's daily limit ends their run in a write-up, refuses their next, and spares others", async () => {
  await avoidMidnight();
  await limit({ daily: { maxUsd: 1 } });
  const [ann, bob] = [await server.addUser("ann"), await server.addUser("bob")];
  const usage = { output: 40_000 };
  const text = (step) => world.model.script(step).text;
  expect((await ann.ask({ text: text({ text: "Dear.", usage }) })).status).toBe("succeeded");
  const second = await ann.ask({ repo: "app", text: text(busyStep({ usage })) });
  expect(second).toMatchObject({ status: "stopped", reply: "Written up.", usage: { modelCalls: 2 } });
  await expect(ann.ask({ text: "More" })).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining("limits.daily.maxUsd"),
  });
  expect((await bob.ask({ text: text("Fine.") })).status).toBe("succeeded");
});

testOnce("a follow-up during the write-up does not get past the daily limit", async () => {
  await avoidMidnight();
  await limit({ daily: { maxUsd: 1 } });
  const fay = await server.addUser("fay");
  const writingUp = heldStep("Written up.");
  const costly = { ...call("unknown_tool", {}), usage: { output: 80_000 } };
  const { id, thread } = await startScript(world, fay, {}, costly, writingUp.step);
  await writingUp.reached;
  const followUp = fay.ask({ thread, text: "More" });
  await waitForEvent(fay, id, "message", 3);
  writingUp.open();
  const error = expect.stringContaining("limits.daily.maxUsd");
  expect(await followUp).toMatchObject({ status: "failed", error, usage: { modelCalls: 0 } });
});

testOnce("a call of unknown cost does not hide the rest of its run from the daily limit", async () => {
  const profiles = { steady: { model: "messages/m", fallbacks: ["messages/unpriced"] } };
  server.writeConfig({
    ...world.config,
    profiles,
    agents: { general: { profile: "steady" } },
    limits: { daily: { maxUsd: 1 } },
  });
  await admin.call("config.reload");
  await avoidMidnight();
  const eve = await server.addUser("eve");
  const { text } = world.model.script(({ model, messages }) => {
    if (messages.at(-1).role === "user") return { ...call("unknown_tool", {}), usage: { output: 60_000 } };
    return model === "m" ? { error: { status: 503, message: "Overloaded" } } : { text: "Done." };
  });
  const known = expect.closeTo(0.9, 1);
  expect(await eve.ask({ text })).toMatchObject({ status: "succeeded", usage: { costUsd: known, costIsFloor: true } });
  expect(await (await eve.request("/costs")).text()).toMatch(/≥ \$0\.9\d/);
  await eve.ask({ text: world.model.script({ text: "Dear.", usage: { output: 10_000 } }).text });
  await expect(eve.ask({ text: "More" })).rejects.toMatchObject({ status: 429 });
});

testOnce("a full node takes people in turn, and a queued run can be stopped", async () => {
  await limit({ maxLiveRuns: 1 });
  const [cy, di] = [await server.addUser("cy"), await server.addUser("di")];
  const held = heldStep("First.");
  await startScript(world, cy, {}, held.step);
  await held.reached;
  const runs = [];
  for (const person of [cy, cy, cy, cy, di, di]) runs.push(await startScript(world, person, {}, "Next."));
  expect((await cy.call("runs.stop", { id: runs.shift().id })).status).toBe("stopped");
  const leaver = await startScript(world, await server.addUser("leaver"), {}, "Never.");
  await admin.call("users.disable", { name: "leaver" });
  held.open();
  expect((await admin.ended(leaver.id)).status).toBe("stopped");
  const ended = await Promise.all(runs.map(({ id }) => admin.ended(id)));
  ended.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  expect(ended.map(({ requester }) => requester)).toEqual(["di", "cy", "di", "cy", "cy"]);
  await limit({});
});

test("doctor names the database, and each harness's version", async () => {
  const { checks } = await admin.call("doctor");
  const found = (name) => checks.find((check) => check.name === name);
  expect(found("database")).toMatchObject({ ok: true, detail: expect.stringMatching(/^embedded PostgreSQL \d+.*B$/) });
  for (const name of HARNESSES)
    expect(found(name)).toMatchObject({ ok: true, detail: expect.stringMatching(/^\d+\.\d+\.\d+/) });
});

describe.skipIf(IS_OPENCODE1)("with no server", () => {
  const ask = (thread, held) => [server.program, "ask", "--thread", thread, world.model.script(held.step).text];
  const json = async (...args) => JSON.parse((await server.cli([...args, "--json"])).stdout);

  beforeAll(() => server.stop());

  test("Ctrl-C stops the run", async () => {
    const [thread, held] = ["lone-interrupted", heldStep("Done.")];
    const terminal = openTerminal([process.execPath, ...ask(thread, held)], { env: server.env });
    await Promise.all([held.reached, terminal.shows("Working")]);
    terminal.press("\x03");
    expect(await terminal.exited).toBe(1);
    held.open();
    expect((await json("runs", "list", "--thread", thread)).runs).toMatchObject([{ status: "stopped" }]);
  });

  test("a follow-up picks up the run of a command that was killed", async () => {
    const [thread, held] = ["lone-killed", heldStep("Picked up.")];
    const child = spawn(process.execPath, ask(thread, held), { env: server.env, stdio: "ignore" });
    await held.reached;
    child.kill("SIGKILL");
    await once(child, "exit");
    held.open();
    expect(await json("ask", "--thread", thread, "Still there?")).toMatchObject({
      status: "succeeded",
      reply: "Picked up.",
      request: expect.stringContaining("script-"),
    });
  });
});
