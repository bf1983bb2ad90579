import { expect, test } from "vitest";
import { closeCall, LOST_STATUS, lostModelCalls, openCalls } from "./calls.ts";

const event = (type, step, more) => ({ type, step, callId: "1", tool: "bash", ...more });

test("a call is open until its own step has a result or a refusal, even if a provider repeats its id", () => {
  const calls = [..."abc"].map((step) => event("tool_call", step));
  expect(openCalls([...calls, event("tool_result", "a"), event("tool_refused", "c")])).toEqual([calls[1]]);
});

test("a call that may have run is closed as interrupted, and one that was still held as refused", () => {
  const held = event("tool_call", "a", { decision: "ask" });
  const interrupted = { type: "tool_result", isError: true, interrupted: true };
  expect(closeCall({ ...held, decision: "allow" }, [])).toMatchObject(interrupted);
  expect(closeCall(held, [event("call_released", "a")])).toMatchObject(interrupted);
  expect(closeCall(held, [event("call_released", "b")])).toMatchObject({ type: "tool_refused", rule: "stopping" });
});

test("a call that Stop now interrupts is timed from when it was let run", () => {
  const at = (seconds) => ({ at: new Date(seconds * 1000).toISOString() });
  const events = [event("call_released", "a", at(60)), { type: "stop_requested", mode: "hard", ...at(65) }];
  expect(closeCall(event("tool_call", "a", { decision: "ask", ...at(0) }), events).ms).toBe(5000);
});

test("an answer that the run ended too soon to pass on is kept for the next run", () => {
  const answered = event("approval_decided", "a", { status: "allowed", by: "ann", answer: "Red" });
  expect(closeCall(event("tool_call", "a", { decision: "ask" }), [answered]).reason).toMatch(/ann: Red$/);
});

test("a model call with no response is closed once, under the last model that it tried", () => {
  const started = (id, model) => ({ type: "model_call_started", id, model, estimate: { usd: 1 } });
  const events = [started("x", "p/a"), { type: "model_call", id: "x" }, started("y", "p/a"), started("y", "p/b")];
  const lost = lostModelCalls(events);
  expect(lost).toMatchObject([{ id: "y", model: "p/b", status: LOST_STATUS, costUsd: null, estimate: { usd: 1 } }]);
  expect(lostModelCalls([...events, ...lost])).toEqual([]);
});
