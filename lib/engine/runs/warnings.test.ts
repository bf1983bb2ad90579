import { expect, test } from "vitest";
import { note, warning } from "#core/events.ts";
import { currentWarnings } from "./warnings.ts";

test("a later note on a topic replaces the warning, and other warnings stay", () => {
  const notes = [
    warning("Skipped submodules."),
    { ...warning("A checkpoint failed."), topic: "checkpoint" },
    { ...warning("Merge it."), topic: "push:app" },
    { ...warning("Merge that too."), topic: "push:api" },
    { ...note("Checkpoints work again."), topic: "checkpoint" },
    { ...warning("Rebase on it."), topic: "push:app" },
    note("Resumed."),
  ];
  expect(currentWarnings(notes).map(({ text }) => text)).toEqual([
    "Skipped submodules.",
    "Merge that too.",
    "Rebase on it.",
  ]);
});
