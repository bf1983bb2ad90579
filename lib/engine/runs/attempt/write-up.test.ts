import { once } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { attemptInMemory } from "#e2e/support/attempt.ts";
import { WriteUp } from "./write-up.ts";

const services = { db: { approval: { findMany: async () => [] } } };
let attempt;
let writeUp;

beforeEach(() => {
  vi.useFakeTimers();
  attempt = attemptInMemory();
  writeUp = new WriteUp(services, attempt, []);
});
afterEach(() => vi.useRealTimers());

/** Starts a call that runs until it is aborted, and resolves to the reason. */
function startCall(step) {
  const tool = { run: ({ signal }) => once(signal, "abort").then(() => signal.reason.message) };
  return writeUp.interruptible(tool).run({ call: { step }, signal: new AbortController().signal }, {});
}

test("the model is asked to write up only once, even across attempts", () => {
  writeUp.begin("Stop.");
  writeUp.begin("Stop again.");
  new WriteUp(services, attempt, attempt.events).begin("Stop after a restart.");
  expect(attempt.events).toMatchObject([{ type: "message", text: expect.stringMatching(/^Stop\. Tools are off/) }]);
});

test("tools stay on until the write-up has begun", () => {
  writeUp.turnToolsOff();
  expect(attempt.toolsOff).toBeUndefined();
  writeUp.begin("Stop.");
  writeUp.turnToolsOff();
  expect(attempt.toolsOff).toContain("Stop.");
});

test("a running call is cut short after a grace period, and a silent model is given up on later", async () => {
  const call = startCall("a");
  writeUp.begin("Stop.");
  writeUp.turnToolsOff();
  vi.advanceTimersByTime(30_000);
  expect(await call).toContain("cut short");
  expect(attempt.outcome).toBeUndefined();
  vi.advanceTimersByTime(270_000);
  expect(attempt.outcome).toEqual({ status: "stopped", reply: "The model did not write up in time." });
});

test("a model that keeps calling tools is stopped at its fourth step", () => {
  writeUp.begin("Stop.");
  writeUp.turnToolsOff();
  const takeStep = (step) =>
    attempt.record({ type: "model_call_started" }, { type: "tool_call", step }, { type: "tool_call", step });
  for (const step of "abc") takeStep(step);
  expect(attempt.outcome).toBeUndefined();
  takeStep("d");
  expect(attempt.outcome).toMatchObject({ status: "stopped" });
});

test("steps that were made with tools on and are reported late do not cost the run its write-up", () => {
  writeUp.begin("Stop.");
  writeUp.turnToolsOff();
  attempt.record({ type: "model_call_started" });
  for (const step of "abcdef") attempt.record({ type: "tool_call", step });
  expect(attempt.outcome).toBeUndefined();
});

test("interrupting a step aborts its running call and refuses its queued ones", async () => {
  const call = startCall("a");
  await writeUp.interrupt(["a"]);
  expect(await call).toContain("interrupted");
  await expect(startCall("a")).rejects.toThrow("never ran");
  expect(attempt.toolsOff).toBeUndefined();
});
