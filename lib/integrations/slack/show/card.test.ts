import { expect, test } from "vitest";
import { card } from "./card.ts";
import { Progress } from "./progress.ts";

const run = {
  id: "run_1",
  status: "running",
  agent: "coding",
  harness: "pi",
  harnessScope: "user",
  model: "a/b",
  url: "https://bot.test/runs/run_1",
  createdAt: new Date().toISOString(),
  usage: {},
};
const blocksWith = (fields) => card(run, Object.assign(new Progress(run.id), fields)).blocks;

test("a long plan shows the part around the current item, and pings nobody", () => {
  const status = (at) => (at < 10 ? "done" : at === 10 ? "doing" : "pending");
  const checklist = Array.from({ length: 30 }, (_, at) => ({ text: `<!here> ${at}`, status: status(at) }));
  const lines = blocksWith({ checklist })[1].text.text.split("\n");
  expect(lines.slice(1, 4)).toEqual(["● &lt;!here&gt; 9", "◐ &lt;!here&gt; 10", "○ &lt;!here&gt; 11"]);
  expect(lines.slice(12)).toEqual(["and 18 more"]);
});

test("a plan of the longest lines fits in one section", () => {
  const checklist = Array(50).fill({ text: "&".repeat(500), status: "pending" });
  expect(blocksWith({ checklist })[1].text.text.length).toBeLessThanOrEqual(3000);
});

test("a finished plan shows its end", () => {
  const checklist = Array.from({ length: 20 }, (_, at) => ({ text: `step ${at}`, status: "done" }));
  expect(blocksWith({ checklist })[1].text.text).toContain("● step 19");
});

test("the card links to the pull request", () => {
  const blocks = blocksWith({ pullRequest: { number: 7, url: "https://git.test/a/b/pull/7" } });
  expect(blocks.at(-1).elements[0].text).toContain("<https://git.test/a/b/pull/7|Pull request #7>");
});
