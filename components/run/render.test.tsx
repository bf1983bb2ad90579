import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { truncateEvent } from "#surfaces/dashboard/run/truncate.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Matches } from "./calls/views.tsx";
import { Changes } from "./changes.tsx";

test("single tildes are text", () => {
  expect(renderToStaticMarkup(<Markdown text="HEAD~1 and HEAD~2" />)).toContain("HEAD~1 and HEAD~2");
});

test("a time in a context line is not mistaken for a file path", () => {
  const page = renderToStaticMarkup(<Matches output={"app.log-1-started at 12:30:45 ok\napp.log:2:ERROR x"} />);
  expect(page.match(/data-line="\d+"/g)).toEqual(['data-line="1"', 'data-line="2"']);
});

test("a diff that is cut in its first file names that file", () => {
  const diff = "diff --git a/data.json b/data.json\n--- /dev/null\n+++ b/data.json\n@@ -0,0 +1,9 @@\n+1\n";
  expect(renderToStaticMarkup(<Changes diff={diff} truncated live={false} />)).toContain("ends in data.json");
});

test("a long line after a short one is shortened, not dropped", () => {
  expect(truncateEvent({ type: "tool_result", tool: "read", output: `200\n${"x".repeat(9000)}` }).output).toHaveLength(
    4000,
  );
});
