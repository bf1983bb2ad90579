import { expect, test } from "vitest";
import { Items } from "./items.ts";

const record = (...events) =>
  events.map((event, index) => ({ seq: index + 2, at: new Date(index * 1000).toISOString(), ...event }));
const called = (step, more) => ({
  type: "tool_call",
  step,
  callId: "c",
  tool: "bash",
  input: {},
  decision: "allow",
  ...more,
});
const result = (step, output) => ({ type: "tool_result", step, callId: "c", output });

test("text that is recorded after its call joins that step, and a repeated call id stays with its own step", () => {
  const { list } = new Items(
    record(
      called("a"),
      result("a", "one"),
      called("b"),
      { type: "text", step: "a", text: "Late." },
      result("b", "two"),
    ),
  );
  expect(list.map(({ text, calls }) => [text, calls[0].result.output])).toEqual([
    ["Late.", "one"],
    ["", "two"],
  ]);
});

test("a subagent's steps go under the call that started it, which changes as they do", () => {
  const events = record(called("a"), called("inner", { within: { step: "a", callId: "c" } }), result("inner", "found"));
  const [[before], [after, ...rest]] = [new Items(events.slice(0, 2)).list, new Items(events).list];
  expect(rest).toEqual([]);
  expect(after.calls[0].steps[0].calls[0].result.output).toBe("found");
  expect(after.version).not.toBe(before.version);
});

test("a message is listed where it was delivered, and last while it is queued", () => {
  const events = record(
    { type: "message", id: "m", text: "Also" },
    called("a"),
    { type: "delivered", id: "m" },
    called("b"),
  );
  const order = (count) =>
    new Items(events.slice(0, count)).list.map(({ key, queued }) => (queued ? `${key} queued` : key));
  expect(order(2)).toEqual(["a", "m queued"]);
  expect(order(4)).toEqual(["a", "m", "b"]);
});

test("a step takes the model call that made it, even one that is recorded after its tool call", () => {
  const model = (costUsd, ms, status = 200) => ({ type: "model_call", status, ms, costUsd });
  const { list } = new Items(record(model(0, 10, 429), model(1, 500), called("a"), called("b"), model(2, 1500)));
  expect(list.map(({ modelCall }) => modelCall.costUsd)).toEqual([1, 2]);
});

test("text that is recorded after the next model call began keeps its own model call", () => {
  const model = (costUsd, ms) => ({ type: "model_call", status: 200, ms, costUsd });
  const late = { type: "text", step: "a", text: "Late." };
  const { list } = new Items(record(model(1, 500), late, { type: "delivered", id: "m" }, model(2, 2500), called("b")));
  expect(list.map(({ modelCall }) => modelCall.costUsd)).toEqual([1, 2]);
});

const costing = (costUsd, ms) => ({ type: "model_call", status: 200, ms, costUsd });

test("a step whose text arrives early in a long call does not take the cost of the summary before it", () => {
  const early = { type: "text", step: "a", text: "Writing." };
  const wait = { type: "delivered", id: "m" };
  const { list } = new Items(record(costing(9, 500), { type: "compaction" }, early, wait, wait, costing(1, 3500)));
  expect(list.at(-1).modelCall.costUsd).toBe(1);
});

test("steps with concurrent model calls show no cost rather than the wrong one", () => {
  const { list } = new Items(
    record(costing(1, 3000), costing(2, 3000), called("b"), called("a"), costing(3, 500), called("c")),
  );
  expect(list.map(({ modelCall }) => modelCall?.costUsd)).toEqual([undefined, undefined, 3]);
});
