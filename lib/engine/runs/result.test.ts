import { expect, test } from "vitest";
import { withEarlierAnswer } from "./result.ts";

const reminded = [{ type: "message" }, { type: "message", earlierAnswer: "Fixed it." }];

test.each([
  ["follows the earlier answer", "Pushed.", "Fixed it.\n\nPushed."],
  ["stands alone if it repeats the earlier answer", "Fixed it. Pushed.", "Fixed it. Pushed."],
  ["is dropped if it is blank", " ", "Fixed it."],
  ["may be missing", undefined, "Fixed it."],
])("what the model says after a reminder to push %s", (_name, reply, expected) => {
  expect(withEarlierAnswer(reminded, reply)).toBe(expected);
});

test("an answer to failed checks replaces the one from before them", () => {
  const returned = { type: "checks_returned", count: 1 };
  expect(withEarlierAnswer([...reminded, returned], "Really fixed.")).toBe("Really fixed.");
  expect(withEarlierAnswer([returned, ...reminded], "Pushed.")).toBe("Fixed it.\n\nPushed.");
});

test("with no reminder, the reply is unchanged", () => {
  expect(withEarlierAnswer([{ type: "message" }], "Done.")).toBe("Done.");
});
