import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { truncateEvent } from "#surfaces/dashboard/run/truncate.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Matches } from "./calls/views.tsx";

test("single tildes are text", () => {
  expect(renderToStaticMarkup(<Markdown text="HEAD~1 and HEAD~2" />)).toContain("HEAD~1 and HEAD~2");
});

test("a time in a context line is not mistaken for a file path", () => {
  const page = renderToStaticMarkup(<Matches output={"app.log-1-started at 12:30:45 ok\napp.log:2:ERROR x"} />);
  expect(page.match(/data-line="\d+"/g)).toEqual(['data-line="1"', 'data-line="2"']);
});

test("a long line after a short one is shortened, not dropped", () => {
  expect(truncateEvent({ type: "tool_result", tool: "read", output: `200\n${"x".repeat(9000)}` }).output).toHaveLength(
    4000,
  );
});
