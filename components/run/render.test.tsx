import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { truncateEvent, truncateEvents } from "#surfaces/dashboard/run/truncate.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Matches } from "./calls/views.tsx";
import { ChecksSummary } from "./evidence.tsx";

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

test("long outputs share a page's size, a failure gets more of it, and a short output stays whole", () => {
  const result = (output, isError) => ({ type: "tool_result", tool: "bash", output, isError });
  const long = "a line of output\n".repeat(600);
  const shown = truncateEvents([result("short"), result(long, true), ...Array(30).fill(result(long))]);
  const [, failed, passed] = shown.map(({ output }) => output.length);
  expect(shown[0]).toEqual(result("short"));
  expect(failed).toBeGreaterThan(3 * passed);
  expect(shown.map(({ output }) => output).join("").length).toBeLessThan(24_500);
  expect(truncateEvents([result(long)])[0].output.length).toBeGreaterThan(3900);
});

test.each([
  [{ checks: [{ passed: true }] }, /text-good">1 of 1 passed</],
  [{ checks: [{ passed: true }], supersededBy: "abc" }, /text-warn">1 of 1 passed, stale</],
  [{ checks: [{ passed: true }, { passed: false, failsOnBase: true }] }, /text-warn">1 of 2 passed</],
  [{ checks: [{ passed: false }] }, /text-bad">0 of 1 passed</],
])("the summary of checks is green only if all passed on the branch's head: %j", (evidence, shown) => {
  expect(renderToStaticMarkup(<ChecksSummary evidence={[evidence]} />)).toMatch(shown);
});
