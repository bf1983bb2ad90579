import { expect, test } from "vitest";
import { Reply } from "./reply.ts";

const text = (step, text) => ({ type: "text", step, text });
const cut = (step) => ({ type: "text_cut", step });
const call = (step) => ({ type: "tool_call", step });

function replyTo(...events) {
  const reply = new Reply();
  for (const event of events) reply.read(event);
  return reply;
}

test("the answer is the text after the last tool call, even if that step's text is reported late", () => {
  expect(replyTo(text("a", "Looking"), call("a"), text("b", "Done")).text).toBe("Done");
  expect(replyTo(call("a"), text("a", "Looking")).text).toBe("");
});

test("a subagent's text is not part of the answer", () => {
  expect(replyTo(text("a", "Done"), { ...text("b", "Inner"), within: { step: "a" } }).text).toBe("Done");
});

test("an answer that was cut off is joined to its continuation, without repeating the start", () => {
  expect(replyTo(text("a", "One, "), cut("a"), text("b", "two")).text).toBe("One, two");
  const restarted = replyTo(text("a", "One, "), cut("a"), text("b", "One, two"));
  expect([restarted.text, restarted.shortfall()]).toEqual(["One, two", undefined]);
});

test("a new message needs a new answer", () => {
  const reply = replyTo(text("a", "First"), { type: "delivered", id: "msg_2" });
  expect([reply.text, reply.latest]).toEqual(["", "First"]);
});

test.each([
  ["missing", [text("a", " \n")], "had no answer", "gave no answer"],
  ["cut off", [text("a", "One"), cut("a")], "cut off", "incomplete"],
])("the model is asked twice for an answer that is %s, and then the run gives up", (_name, events, ask, error) => {
  const reply = replyTo(...events);
  for (let asks = 0; asks < 2; asks++) {
    const message = reply.shortfall().ask;
    expect(message.text).toContain(ask);
    reply.read({ type: "delivered", id: message.id });
  }
  expect(reply.shortfall().error).toContain(error);
});
