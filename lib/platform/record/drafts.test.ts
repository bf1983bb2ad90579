import { expect, onTestFinished, test, vi } from "vitest";
import { openBus } from "#platform/db/bus.ts";
import { Drafts, followDrafts } from "./drafts.ts";
import { addSecret } from "./mask.ts";

const SECRETS = ["sk-live-4f9c2b7e8a1d", "correct horse 4 battery", "ends-as-a-key-starts-sk-l"];
for (const secret of SECRETS) addSecret(secret);
const bus = await openBus({});

/** Streams the pieces, with time for each to be published before the next. */
function stream(pieces) {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const published = [];
  const run = crypto.randomUUID();
  const drafts = new Drafts(bus, run);
  followDrafts(bus, run, ({ text }) => published.push(text));
  for (const text of pieces) {
    drafts.addText({ step: "1", kind: "text", text });
    vi.runAllTimers();
  }
  return { drafts, shown: () => published.join("") };
}

test.each([...SECRETS, `run_abc123.2.${"x".repeat(43)}`])("live text hides %s wherever it is split", (secret) => {
  const text = `It is ${secret}!`;
  for (let at = 1; at < text.length; at++)
    expect(stream([text.slice(0, at), text.slice(at)]).shown()).toBe("It is [secret]!");
  expect(stream([...text]).shown()).toBe("It is [secret]!");
});

test("text that only starts like a secret is shown once it differs, or ends", () => {
  expect(stream(["Use sk-li", "nk."]).shown()).toBe("Use sk-link.");
  const { drafts, shown } = stream(["That is correct"]);
  expect(shown()).toBe("That is ");
  drafts.endText({ step: "1", kind: "text" });
  expect(shown()).toBe("That is correct");
});

test("a run that is stopped halfway through a secret keeps none of it", () => {
  expect(stream(["It is sk-live-4f9c"]).drafts.unrecorded().texts).toMatchObject([{ text: "It is " }]);
  expect(stream(["Two words"]).drafts.unrecorded().texts).toMatchObject([{ text: "Two words" }]);
});
