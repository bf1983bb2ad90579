import { expect, test } from "vitest";
import { changesBetween } from "./changes.ts";

const mark = (id, status, more) => ({ id, status, threadId: `t${id}`, requesterId: "other", held: [], ...more });

test.each([
  ["nothing, while runs keep their status", [mark("a", "running")], [mark("a", "running")], []],
  ["nothing, when an ended run leaves the board", [mark("a", "failed")], [], []],
  ["an old run that ends, and so leaves it", [mark("a", "running")], [], ["run:a", "thread:ta"]],
  [
    "a new child of the viewer's",
    [mark("a", "running")],
    [mark("a", "running"), mark("b", "queued", { parentId: "a", requesterId: "me" })],
    ["run:b", "thread:tb", "children:a", "own"],
  ],
  [
    "a held call that is answered",
    [mark("a", "waiting", { held: ["x"] })],
    [mark("a", "running")],
    ["run:a", "thread:ta", "approvals"],
  ],
])("pages are notified of %s", (_name, before, after, subjects) =>
  expect(changesBetween(before, after, "me")).toEqual(subjects),
);
