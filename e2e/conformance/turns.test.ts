import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resultsIn } from "#e2e/support/model.ts";
import {
  busyStep,
  heldStep,
  isRunning,
  ofType,
  startScript,
  uniqueSleep,
  userMessagesIn,
  waitForEvent,
} from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { HARNESSES, startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let world;
let admin;
const other = (harness) => HARNESSES.find((name) => name !== harness);
const times = (texts, word) => texts.join("\n").split(word).length - 1;

const start = (...args) => startScript(world, admin, ...args);

beforeAll(async () => {
  world = await startWorld({
    config: ({ model }) => {
      const models = {
        plain: { reasoning: false },
        deep: { reasoning: true },
        small: { context: 16_000, maxOutput: 2000 },
        mid: { context: 100_000 },
      };
      const provider = (wire) => ({ wire, baseUrl: model.url, apiKeyEnv: "MODEL_KEY", models });
      return {
        permission: { external_directory: { "/etc/*": "ask" } },
        limits: { maxTurns: 16, maxUsd: 1 },
        providers: { own: provider("anthropic-messages"), ownchat: provider("openai-chat") },
        opencode: { compaction: { buffer: 50_000, keepTokens: 1500 } },
        pi: { compaction: { reserveTokens: 50_000, keepRecentTokens: 1500 } },
        agents: { general: { model: "messages/m" } },
      };
    },
  });
  ({ admin } = world);
});
afterAll(() => world?.stop());

describe.concurrent.each(UNDER_TEST)("%s", (harness) => {
  const on = { channel: harness, repo: "app" };

  test("a follow-up waits in the record, and is the next turn exactly once", async () => {
    const held = heldStep(bash("echo one"));
    const { id, thread, requests } = await start(on, held.step, "Done.");
    await held.reached;
    await waitForEvent(admin, id, "delivered");
    expect((await admin.call("ask", { thread, text: "Also the docs." })).id).toBe(id);
    expect(await admin.events(id, "message")).toHaveLength(2);
    expect(await admin.events(id, "delivered")).toHaveLength(1);
    held.open();
    expect(await admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Done." });
    expect(times(userMessagesIn(requests.at(-1)), "Also the docs.")).toBe(1);
  });

  test("follow-ups that come as runs end are each seen once", async () => {
    const { thread, requests } = await start({ channel: harness }, "Noted.");
    const ids = new Set();
    for (let n = 0; n < 12; n++) {
      ids.add((await admin.call("ask", { thread, text: `<extra ${n}>` })).id);
      await new Promise((resolve) => setTimeout(resolve, n * 12));
    }
    for (const id of ids) expect((await admin.ended(id)).status).toBe("succeeded");
    expect(
      userMessagesIn(requests.at(-1))
        .join()
        .match(/<extra \d+>/g),
    ).toEqual(Array.from({ length: 12 }, (_, n) => `<extra ${n}>`));
  });

  test("a finished thread goes on with its turns and its workspace, on the other harness", async () => {
    const person = await world.server.addUser(`mover-${harness}`);
    const first = await person.ask({ ...on, text: world.model.script(bash("echo kept > note.txt"), "Wrote it.").text });
    await person.call("config.set", { scope: "me", harness: { coding: other(harness) } });
    const { text, requests } = world.model.script(bash("cat note.txt"), "Read it.");
    expect(await person.ask({ thread: first.thread, text })).toMatchObject({
      status: "succeeded",
      harness: other(harness),
    });
    expect(requests[0].messages.map((message) => message.text)).toContain("Wrote it.");
    expect(resultsIn(requests[1]).at(-1)).toContain("kept");
  });

  test("a follow-up that a failing run never saw starts the next run", async () => {
    const held = heldStep({ error: { status: 401, message: "no" } });
    const { id, thread } = await start({ channel: harness }, held.step);
    await held.reached;
    await admin.call("ask", { thread, text: world.model.script("Second go.").text });
    held.open();
    expect((await admin.ended(id)).status).toBe("failed");
    const [next] = (await admin.call("runs.list", { thread })).runs;
    expect(await admin.ended(next.id)).toMatchObject({ status: "succeeded", reply: "Second go." });
  });

  test("a soft stop ends in a write-up, with tools off", async () => {
    const held = heldStep(bash("echo late"));
    const { id, requests } = await start(on, held.step, busyStep());
    await held.reached;
    await admin.call("runs.stop", { id });
    await waitForEvent(admin, id, "message", 2);
    held.open();
    expect(await admin.ended(id)).toMatchObject({ status: "stopped", reply: "Written up." });
    expect(await admin.events(id, "tool_result")).toEqual([]);
    expect(requests.at(-1).body.tool_choice).toEqual({ type: "none" });
  });

  test("a soft stop does not wait for a held call's answer", async () => {
    const { id } = await start(on, call("write", { path: "/etc/x", content: "" }), busyStep());
    await waitForEvent(admin, id, "approval_requested");
    await admin.call("runs.stop", { id });
    expect(await admin.ended(id)).toMatchObject({ status: "stopped", reply: "Written up." });
  });

  test("a hard stop cuts the model call, and an unseen follow-up waits for the next run", async () => {
    const held = heldStep("Never.");
    const { id, thread } = await start({ channel: harness }, held.step);
    const { signal } = await held.reached;
    await admin.call("ask", { thread, text: "Mind the gap." });
    await admin.call("runs.stop", { id, mode: "hard" });
    expect((await admin.ended(id)).status).toBe("stopped");
    await until(() => signal.aborted);
    expect((await admin.call("runs.list", { thread })).runs).toHaveLength(1);
    const { requests } = await world.play({ thread }, "Back.");
    expect(times(userMessagesIn(requests[0]), "Mind the gap.")).toBe(1);
  });

  test("a hard stop kills the command", async () => {
    const sleep = uniqueSleep();
    const { id } = await start(on, bash(sleep), "Never.");
    await until(() => isRunning(sleep));
    await admin.call("runs.stop", { id, mode: "hard" });
    expect((await admin.ended(id)).status).toBe("stopped");
    expect(await admin.events(id, "tool_result")).toMatchObject([{ interrupted: true }]);
    await until(() => !isRunning(sleep));
  });

  test("the limit on turns ends in a write-up", async () => {
    const { run, events, requests } = await world.play(on, busyStep());
    expect(run).toMatchObject({ status: "stopped", reply: "Written up." });
    expect(ofType(events, "tool_result")).toHaveLength(16);
    expect(requests).toHaveLength(17);
    expect(ofType(events, "note").at(-1).text).toContain("16 turns (limits.maxTurns)");
  });

  test("the limit on dollars ends in a write-up, unless the run has its answer", async () => {
    const usage = { output: 40_000 };
    const { run, events } = await world.play(on, busyStep({ usage }));
    expect(run).toMatchObject({ status: "stopped", reply: "Written up." });
    expect(ofType(events, "tool_result")).toHaveLength(2);
    expect((await world.play(on, { ...bash("true"), usage }, { text: "Done.", usage })).run.status).toBe("succeeded");
  });

  test("a model that calls tools after they are off is cut short", async () => {
    const { run, events } = await world.play(on, (request) => ({
      ...bash(`echo ${request.messages.length}`),
      usage: { output: 70_000 },
    }));
    expect(run).toMatchObject({ status: "stopped", reply: expect.stringContaining("kept calling tools") });
    expect(ofType(events, "tool_result").length).toBeLessThan(3);
  });

  test("a 429, a 529 and a cut stream are retried in sight, and Retry-After is honoured", async () => {
    const answers = [
      { error: { status: 429, message: "Slow down", headers: { "retry-after": "4" } } },
      { error: { status: 529, message: "Not now", headers: { "retry-after": "1" } } },
      { text: "Half an answer that never comes to its end. ".repeat(5), cutAfter: 4 },
    ];
    const { run, events, requests } = await world.play(
      { channel: harness },
      () => answers.shift() ?? { text: "Through." },
    );
    // OpenCode 2 shows the model its half answer and has it continue. The others ask again from the start.
    const kept = requests.at(-1).messages.find(({ role }) => role === "assistant")?.text ?? "";
    expect(run).toMatchObject({ status: "succeeded", reply: `${kept}Through.`, usage: { costIsFloor: true } });
    expect(ofType(events, "retry").map(({ attempt }) => attempt)).toEqual([1, 2, 3]);
    // OpenCode names a moment, so its delay is only what is left when the server hears of it.
    if (harness === "pi") expect(ofType(events, "retry")[0].delayMs).toBeGreaterThan(2500);
    expect(requests[1].at - requests[0].at).toBeGreaterThan(3900);
  });

  test("effort reaches the provider, and is left out for a model with no reasoning", async () => {
    const bodyOn = async (model) =>
      (await world.play({ channel: harness, model, effort: "high" }, "Hi.")).requests[0].body;
    expect((await bodyOn("ownchat/deep")).reasoning_effort).toBe("high");
    expect((await bodyOn("own/deep")).thinking.type).toMatch(/enabled|adaptive/);
    expect(await bodyOn("ownchat/plain")).not.toHaveProperty("reasoning_effort");
    expect(await bodyOn("own/plain")).not.toHaveProperty("thinking");
  });

  /** pi asks for one with no tools. OpenCode keeps its tools, and its next request ends in the summary itself. */
  function isSummary({ tools, messages }) {
    const { text } = messages.at(-1);
    return /summar/i.test(text) && (tools.length === 0 || !text.includes("THE-SUMMARY"));
  }
  const SUMMARY = "## Objective\nTHE-SUMMARY\n\n## Work State\n- none\n\n## Next Move\n- go on";

  /** A turn of about a thousand tokens, whose first step reports this much input. */
  function longTurn(mark, input) {
    const answers = [{ ...bash(`echo mark-${mark}-$(seq -s '' 1000 2000)`), usage: { input } }];
    const script = world.model.script((request) => ({
      usage: { input: 100 },
      ...(isSummary(request) ? { text: `${SUMMARY}\n${script.text}` } : (answers.shift() ?? { text: "Finished." })),
    }));
    return script;
  }

  test("compaction follows the settings, and later runs on either harness start from its summary", async () => {
    const person = await world.server.addUser(`talker-${harness}`);
    const talk = { ...on, model: "own/mid", thread: `long-${harness}` };
    for (const mark of [1, 2, 3, 4]) {
      const roomy = await person.ask({ ...talk, text: longTurn(mark, 40_000).text });
      expect(await person.events(roomy.id, "compaction")).toEqual([]);
    }

    const { text, requests } = longTurn(5, 60_000);
    const run = await person.ask({ ...talk, text });
    expect(run).toMatchObject({ status: "succeeded", reply: "Finished." });
    expect(await person.events(run.id, "compaction")).toMatchObject([
      { summary: expect.stringContaining("THE-SUMMARY") },
    ]);
    const expectCompacted = ({ messages }) => {
      const all = JSON.stringify(messages);
      expect(all).toContain("THE-SUMMARY");
      expect(all).toContain("mark-5-");
      expect(all).not.toContain("mark-2-");
    };
    expectCompacted(requests.at(-1));
    for (const coding of [harness, other(harness), other(harness), harness]) {
      await person.call("config.set", { scope: "me", harness: { coding } });
      const next = world.model.script("Still here.");
      expect((await person.ask({ thread: run.thread, model: "own/mid", text: next.text })).reply).toBe("Still here.");
      expectCompacted(next.requests[0]);
    }
  });

  test("a buffer that fills the window is refused by name", async () => {
    await expect(admin.ask({ ...on, model: "own/small", text: "Hi" })).rejects.toThrow(
      new RegExp(`${harness}.compaction.(buffer|reserveTokens) \\(50000\\).* 16000-token window`),
    );
  });

  test("a provider that always reports a full window is given up on", async () => {
    const usage = { input: 100_000 };
    const script = world.model.script((request) =>
      isSummary(request)
        ? { text: `${SUMMARY}\n${script.text}`, usage }
        : { ...bash(`echo ${script.requests.length}`), usage },
    );
    const run = await admin.ask({ ...on, model: "own/mid", text: script.text });
    expect(run).toMatchObject({ status: "failed", error: expect.stringContaining("Compaction is not making room") });
    expect(script.requests.length).toBeLessThan(10);
  });
});

describe.concurrent("OpenCode's own", () => {
  const on = { channel: "opencode", repo: "app" };
  const delegate = ({ text }, extra) =>
    call("subagent", { agent: "general", description: "Look", prompt: text, ...extra });

  test("a subagent passes the gate, and its steps are nested in the record", async () => {
    const child = world.model.script(
      bash("echo inner", "Looking."),
      call("write", { path: "/etc/x", content: "" }),
      "Found it.",
    );
    const { id, requests } = await start(on, delegate(child, { background: true }), "Thanks.");
    await admin.call("approvals.deny", { id: (await waitForEvent(admin, id, "approval_requested")).approval });
    expect(await admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Thanks.", usage: { modelCalls: 5 } });

    const events = await admin.events(id);
    const [{ step, callId }] = ofType(events, "tool_call");
    const within = { step, callId };
    expect(ofType(events, "tool_call")).toMatchObject([
      { tool: "subagent", decision: "allow" },
      { tool: "bash", within },
      { tool: "write", decision: "ask", within },
    ]);
    expect(ofType(events, "text").map((text) => text.within)).toEqual([within, within, undefined]);
    expect(ofType(events, "tool_result").at(-1)).toMatchObject({
      tool: "subagent",
      output: expect.stringContaining("Found it."),
    });
    expect(ofType(events, "note")).toEqual([]);
    expect(resultsIn(requests[1])[0]).toContain("Found it.");
    expect(child.requests[0].tools.join()).not.toMatch(/\b(subagent|task)\b/);
  });

  test("a path in a subagent's prompt stays text, and is not read from the host", async () => {
    const child = world.model.script("Nothing there.");
    const text = `${child.text} @/home/host/.config/opencode/package-lock.json`;
    const { requests } = await world.play(on, delegate({ text }), "Thanks.");
    expect(userMessagesIn(child.requests[0])).toEqual([expect.stringContaining(text)]);
    expect(JSON.stringify(child.requests[0].messages)).not.toContain("dependencies");
    expect(JSON.stringify(requests[1].body)).toContain(text);
  });

  test("a subagent's turns count against its run's limit", async () => {
    const child = world.model.script((request) =>
      request.body.tool_choice?.type === "none" ? { text: "Cut." } : busyStep()(request),
    );
    const { run } = await world.play(on, delegate(child, { agent: "explore" }), busyStep());
    expect(run).toMatchObject({ status: "stopped", reply: "Written up." });
    expect(child.requests).toHaveLength(16);
  });

  test("parallel calls past the cap are refused, and each has an answer", async () => {
    const calls = Array.from({ length: 70 }, (_, n) =>
      n === 0
        ? { tool: "write", input: { path: "/etc/x", content: "" } }
        : { tool: "bash", input: { command: `echo ${n}` } },
    );
    const { id, requests } = await start(on, { calls }, "Done.");
    expect((await waitForEvent(admin, id, "tool_refused")).reason).toContain("At most 64 calls");
    await admin.call("approvals.deny", { id: (await waitForEvent(admin, id, "approval_requested")).approval });
    expect((await admin.ended(id)).status).toBe("succeeded");
    expect(resultsIn(requests[1])).toHaveLength(70);
  });
});
