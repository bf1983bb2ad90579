import { setImmediate } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { attemptInMemory } from "#e2e/support/attempt.ts";
import { budgetsBlock } from "#platform/config/blocks/budgets.ts";
import { requireAllowance } from "../allowance.ts";
import { Limits, workedMs } from "./limits.ts";
import { WriteUp } from "./write-up.ts";

afterEach(() => vi.useRealTimers());

const planned = (id = "a", maxUsd = 1) => ({ id, maxUsd, signal: new AbortController().signal });

function setUp(settings, { events = [], today, spent = {}, reservations = {}, audience = "thread" } = {}) {
  const services = {
    config: { current: { limits: settings, budgets: budgetsBlock.parse({}) } },
    db: { approval: { findMany: async () => [] } },
    sql: {
      async query(text, [id, , usd]) {
        if (text.includes("reservedUsd")) reservations[id] = usd;
        return [today];
      },
      async queryPrepared() {
        const deployment = Object.values(reservations).reduce((sum, usd) => sum + usd, 0);
        return [{ spent: JSON.stringify(spent), reserved: JSON.stringify({ deployment }) }];
      },
    },
    stopping: new AbortController(),
  };
  const attempt = Object.assign(attemptInMemory(), { signal: new AbortController().signal });
  const run = { ...attempt.run, groups: [], channel: null, audience };
  const writeUp = new WriteUp(services, attempt, events);
  return { services, run, attempt, writeUp, limits: new Limits(services, attempt, writeUp, events, run) };
}

test("the turn limit begins a write-up after a tool call, but not after a final answer", () => {
  const { attempt, writeUp, limits } = setUp({ maxTurns: 2 });
  attempt.record({ type: "tool_call", step: "a" });
  attempt.record({ type: "text", step: "b" });
  expect([limits.hasRoom, writeUp.hasBegun]).toEqual([false, false]);
  attempt.record({ type: "tool_call", step: "b" });
  expect(writeUp.request).toContain("2 turns (limits.maxTurns)");
});

test("a turn counts as soon as its model call is sent, even if the harness reports its step late", async () => {
  const { attempt, limits } = setUp({ maxTurns: 2 });
  for (const id of ["failed", "first"]) attempt.record({ type: "model_call_started", id });
  attempt.record({ type: "model_call", id: "failed", status: 529 });
  await limits.beforeModelCall(planned("second"));
  expect(attempt.toolsOff).toBeUndefined();
  attempt.record({ type: "model_call_started", id: "second" });
  await limits.beforeModelCall(planned("third"));
  expect(attempt.toolsOff).toContain("2 turns");
});

test("time spent waiting for a person is not run time", () => {
  vi.useFakeTimers();
  const { attempt, limits } = setUp({ maxMinutes: 2 });
  limits.startClock();
  attempt.activity.whileHeld({ step: "a", callId: "1" }, new Promise(() => {}));
  vi.advanceTimersByTime(600_000);
  expect(attempt.toolsOff).toBeUndefined();

  const at = (type, minute) => ({ type, at: new Date(minute * 60_000).toISOString() });
  const events = [at("started", 0), at("tool_call", 1), at("approval_decided", 500), at("model_call", 501)];
  expect(workedMs(events)).toBe(120_000);
  const followed = { ...at("tool_result", 20), details: { idleMs: 18 * 60_000 } };
  expect(workedMs([at("started", 0), at("tool_call", 1), followed, at("model_call", 21)])).toBe(180_000);
});

test("spending from earlier attempts counts, and so do estimates", async () => {
  const events = [
    { type: "model_call", costUsd: 1 },
    { type: "model_call", costUsd: null, estimate: { usd: 1 } },
  ];
  const { attempt, limits } = setUp({ maxUsd: 2 }, { events });
  await limits.beforeModelCall(planned());
  expect(attempt.toolsOff).toContain("$2 (limits.maxUsd)");
});

test("the daily limit adds the requester's other runs to this one", async () => {
  const { attempt, limits } = setUp({ daily: { maxUsd: 5 } }, { today: { minutes: 0, turns: 0, usd: 4 } });
  await limits.beforeModelCall(planned());
  expect(attempt.toolsOff).toBeUndefined();
  attempt.record({ type: "model_call", costUsd: 1 });
  await limits.beforeModelCall(planned());
  expect(attempt.toolsOff).toContain("ann has reached the daily limit of $5");
});

test("the time limit applies while nothing else happens", () => {
  vi.useFakeTimers();
  const { attempt, limits } = setUp({ maxMinutes: 2 });
  limits.startClock();
  vi.advanceTimersByTime(119_000);
  expect(attempt.toolsOff).toBeUndefined();
  vi.advanceTimersByTime(1000);
  expect(attempt.toolsOff).toContain("2 minutes (limits.maxMinutes)");
});

test("a model with no known price gets one warning", () => {
  const { attempt } = setUp({});
  const call = { type: "model_call", model: "p/new", costUsd: null, estimate: { usd: 1, price: "highest" } };
  attempt.record(call);
  attempt.record(call);
  expect(attempt.events.filter(({ warning }) => warning)).toHaveLength(1);
});

test("a budget warns once from 80%, but not in a reply that is posted on a forge", async () => {
  async function countWarnings(options) {
    const { attempt, limits } = setUp({}, options);
    await limits.beforeModelCall(planned());
    await limits.beforeModelCall(planned());
    return attempt.events.filter(({ warning }) => warning).length;
  }
  expect(await countWarnings({ spent: { deployment: 399 } })).toBe(0);
  expect(await countWarnings({ spent: { deployment: 400 } })).toBe(1);
  expect(await countWarnings({ spent: { deployment: 400 }, audience: "forge" })).toBe(0);
});

test("a budget that is used up ends the run with no write-up", async () => {
  const { attempt, writeUp, limits } = setUp({}, { spent: { deployment: 500 } });
  await expect(limits.beforeModelCall(planned())).rejects.toMatchObject({ code: "rate_limited" });
  expect(attempt.outcome).toMatchObject({ status: "stopped", reply: expect.stringContaining("$0 is left") });
  expect(writeUp.hasBegun).toBe(false);
});

test("a refusal that is posted on a forge does not say whose budget it is, or how large", async () => {
  const { services, run, attempt, limits } = setUp({}, { spent: { deployment: 512 }, audience: "forge" });
  const refusal = /^A monthly budget is used up, so \$0 is left\. [^$]*$/;
  await expect(requireAllowance(services, run)).rejects.toThrow(refusal);
  await expect(limits.beforeModelCall(planned())).rejects.toThrow(refusal);
  expect(attempt.outcome.reply).toMatch(refusal);
  await expect(requireAllowance(services, { ...run, audience: "thread" })).rejects.toThrow("$512");
});

test.each([
  ["far from a budget, start together", 0, 1, ["a", "b", "c"]],
  ["of which one could use up a budget, take turns", 499.5, 1, ["a"]],
  ["that could use up a budget between them, wait", 0, 300, ["a", "b"]],
])("a run's calls, %s", async (_name, deployment, maxUsd, expected) => {
  const { limits } = setUp({}, { spent: { deployment } });
  const sent = [];
  for (const id of "abc") limits.beforeModelCall(planned(id, maxUsd)).then(() => sent.push(id));
  await setImmediate();
  expect(sent).toEqual(expected);
  for (const id of "ab") {
    limits.afterModelCall(id);
    await setImmediate();
  }
  expect(sent).toEqual(["a", "b", "c"]);
});

test("a call waits while another run's parallel calls could use up the budget", async () => {
  const reservations = { other: 500 };
  const { limits } = setUp({}, { reservations });
  const sent = vi.fn();
  limits.beforeModelCall(planned()).then(sent);
  await setImmediate();
  expect(sent).not.toHaveBeenCalled();
  reservations.other = 0;
  await vi.waitUntil(() => sent.mock.calls.length, 30_000);
  expect(reservations).toEqual({ other: 0 });
});

test("a waiting call is not sent if it was cancelled, or if the call before it used up the budget", async () => {
  const spent = { deployment: 499 };
  const { limits } = setUp({}, { spent });
  await limits.beforeModelCall(planned("a"));
  const waiting = Promise.allSettled([
    limits.beforeModelCall({ ...planned("b"), signal: AbortSignal.abort() }),
    limits.beforeModelCall(planned("c")),
  ]);
  await setImmediate();
  spent.deployment = 500;
  limits.afterModelCall("a");
  expect(await waiting).toMatchObject([{ reason: { code: "conflict" } }, { reason: { code: "rate_limited" } }]);
});
