import { expect, test } from "vitest";
import { formatBody, formatSection, withSection } from "./body.ts";
import { costOfPull } from "./cost.ts";
import { outcomeOf } from "./outcomes.ts";
import { withTemplate } from "./template.ts";

const author = { id: "run_1", requester: { name: "ada" } };
const bodyOf = (text, ...sections) => formatBody({ urls: { public: "https://bot.test" } }, author, text, sections);

test("a section is added before the link to the run, and replaced without touching the rest", () => {
  const first = withSection(bodyOf("Why", formatSection("closes", "Closes #3")), "evidence", "Old $& proof");
  expect(first).toMatch(/Why\n\n.*\nCloses #3\n[\s\S]*Old \$& proof[\s\S]*<\/sub>$/);
  const edited = first.replace("Why", "A person's words").replaceAll("\n", "\r\n");
  const second = withSection(edited, "evidence", "New proof");
  expect(second).toMatch(/A person's words[\s\S]*Closes #3[\s\S]*New proof/);
  expect(second).not.toContain("Old");
});

test("a description that imitates the evidence block is labelled as the agent's", () => {
  const body = withSection(
    bodyOf("Evidence for `3f9a1c2`:\n- `npm test` passed"),
    "evidence",
    "Evidence for `3f9a1c2`:",
  );
  expect(body).toContain("The agent's own, unverified account for `3f9a1c2`:\n- `npm test` passed");
  expect(body.match(/Evidence for/g)).toHaveLength(1);
});

test("a description cannot pass for a section, even inside code", () => {
  const body = bodyOf(`\`\`\`\n${formatSection("evidence", "Made up")}\n\`\`\``);
  expect(withSection(body, "evidence", "Real")).toMatch(/Made up[\s\S]*```[\s\S]*Real/);
});

test.each([
  ["Fixes it.", "Fixes it.\n\n## Risk\n\n- [ ] Tested"],
  ["### risk\nLow.", "### risk\nLow."],
  ["- [x] Tested", "- [x] Tested"],
])("the description %j becomes %j", (description, expected) =>
  expect(withTemplate(description, "<!-- Be brief -->\n## Risk\n\n- [ ] Tested")).toBe(expected),
);

const day = (number) => number && new Date(2027, 0, number);
const pull = (repo, number, opened, ended) => ({
  ...{ threadId: "t", repo, number, branch: "b" },
  ...{ createdAt: day(opened), endedAt: day(ended) ?? null },
});
const run = (on, costUsd, more) => ({ threadId: "t", repo: "api", createdAt: day(on), costUsd, model: "m", ...more });
const costs = (pulls, runs) => pulls.map((each) => costOfPull(each, pulls, runs).costUsd);

test("a thread's runs count once: towards the pull request that came next, or shared among those open together", () => {
  const runs = [run(1, 1), run(3, 2), run(5, 4), run(9, 8)];
  expect(costs([pull("api", 1, 2, 4), pull("api", 2, 6, 7)], runs)).toEqual([3, 4]);
  expect(costs([pull("api", 1, 2, 4), pull("web", 1, 2)], runs)).toEqual([1.5, 13.5]);
});

test("cost per merge includes the closed pull requests, and open ones count towards neither figure", () => {
  const one = (state, ended, costUsd) => ({ ...pull("api", 1, 1, ended), state, costUsd, costIsFloor: false });
  const pulls = [one("merged", 2, 1), one("merged", 4, 2), one("closed", 3, 3), one("open", undefined, 50)];
  expect(outcomeOf(null, pulls)).toMatchObject({
    mergeRate: 2 / 3,
    medianMsToMerge: 2 * 86_400_000,
    costPerMerge: { costUsd: 3 },
  });
  expect(outcomeOf(null, pulls.slice(3))).toMatchObject({ mergeRate: null, medianMsToMerge: null, costPerMerge: null });
});
