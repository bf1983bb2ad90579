import { expect, test } from "vitest";
import { unseenFollowUps } from "../follow-ups.ts";
import { workedMs } from "./limits.ts";
import { fromSummary, turnsOf } from "./turns.ts";

const record = (...events) => events.map((event, index) => ({ seq: index + 1, ...event }));
const message = (id, author = "ann") => ({ type: "message", id, author, text: id });
const delivered = (id) => ({ type: "delivered", id });
const ids = (items) => items.map(({ id }) => id);

test("a follow-up from before a stop is kept, and one from after it starts a new run", () => {
  const stop = { type: "stop_requested" };
  const { kept, owed } = unseenFollowUps(
    record(message("request"), message("early"), stop, message("late"), message("ours", "")),
    true,
  );
  expect([ids(kept), ids(owed)]).toEqual([["early"], ["late"]]);
});

test("an undelivered message joins the history, unless it moved on to the next run", async () => {
  const first = [message("request"), message("moved"), { type: "ended" }];
  expect(ids(await turnsOf(undefined, record(...first, message("moved"))))).toEqual(["request"]);
  expect(ids(await turnsOf(undefined, record(...first, message("moved"), delivered("moved"))))).toEqual([
    "request",
    "moved",
  ]);
});

test("a subagent's steps are not turns", async () => {
  const within = { step: "a", callId: "1" };
  const events = record({ type: "text", step: "a", text: "Outer" }, { type: "text", step: "b", text: "Inner", within });
  expect(ids(await turnsOf(undefined, events))).toEqual(["a"]);
});

test("a summary is followed by the turns that it left out, and those after it", () => {
  const turns = ["a", "b", "c", "d"].map((id) => ({ role: "user", id, text: "x".repeat(400), images: [] }));
  expect(ids(fromSummary(turns, 3, { id: "s", summary: "", keptTokens: 150 }))).toEqual(["s", "b", "c", "d"]);
  expect(ids(fromSummary(turns, 3, { id: "s", summary: "", keptTokens: 1e6 }))).toEqual(["s", "a", "b", "c", "d"]);
});

test("server downtime does not count as working time", () => {
  const at = (type, minute) => ({ type, at: new Date(minute * 60_000).toISOString() });
  const events = [at("message", 0), at("started", 5), at("model_call", 7), at("started", 200), at("tool_call", 201)];
  expect(workedMs(events)).toBe(3 * 60_000);
});
