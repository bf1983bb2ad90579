import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseReviewSubject } from "./subject.ts";

const branches = {
  names: new Set(["trunk", "feature/sum", "fix-cache", "docs", "tests", "release/1.2"]),
  defaultBranch: "trunk",
};

test.each([
  ["Review feature/sum.", { branch: "feature/sum" }],
  ["review the branch “docs”", { branch: "docs" }],
  ["Is origin/fix-cache safe? Mind the docs", { branch: "fix-cache", guess: false }],
  ["Review feature/sum against the branch release/1.2", { branch: "feature/sum", base: "release/1.2" }],
  ["Review release/1.2...feature/sum", { branch: "feature/sum", base: "release/1.2" }],
  ["Review fix-cache, which fixes #4", { branch: "fix-cache" }],
  ["Review PR#12 for off-by-one faults", { pull: 12 }],
  ["review #12", { pull: 12 }],
  ["See https://github.com/acme/api/pull/7/files", { pull: 7, fullName: "acme/api" }],
  ["Review docs", { branch: "docs" }],
  ["Review the docs branch", { branch: "docs" }],
  ["Review the trunk changes in PR 12", { pull: 12 }],
  ["Review the trunk logic of fix-cache", { branch: "fix-cache", guess: false }],
  ["Review PR 12, which reverts https://github.com/acme/api/pull/5", { pull: 12 }],
  ["PR 5 broke it. Review branch fix-cache. It redoes https://github.com/acme/api/pull/5", { branch: "fix-cache" }],
  ["Review PR 7: https://github.com/acme/api/pull/7", { pull: 7, fullName: "acme/api" }],
  ["Review PR 12 against docs/spec.md", { pull: 12 }],
  ["Review PR 12 against the style-guide, and against the docs", { pull: 12 }],
  ["Review PR 12, especially the base `Widget` class", { pull: 12 }],
  ["Review PR 12 against the docs branch", { pull: 12, base: "docs" }],
  ["Review PR 12 against include/api.h", { pull: 12 }],
  ["Review PR 12 against the trunk goals of the issue", { pull: 12 }],
  ["Review PR 12 against the trunk", { pull: 12, base: "trunk" }],
  ["Review PR 12 against the trunk, focus on errors", { pull: 12, base: "trunk" }],
  ["Review PR 12 against the trunk and check the tests", { pull: 12, base: "trunk" }],
  ["Review PR 12 against the trunk\nFocus on errors", { pull: 12, base: "trunk" }],
  ["Review fix-cache against\nrelease/1.2", { branch: "fix-cache", base: "release/1.2" }],
  ["Please review\nPR 12", { pull: 12 }],
  ["Review PR 12 against docs/rfc-0042.md", { pull: 12 }],
  ["Review docs and naming in PR 12", { pull: 12 }],
  ["PR 12 needs a review. Mind the docs", { pull: 12 }],
  ["Review the docs branch, it reverts PR 5", { branch: "docs" }],
  ["Review branch fix-cache against the trunk head", { branch: "fix-cache", base: "trunk" }],
  ["PR 9 was merged. Can I get a review on PR 12?", { pull: 12 }],
  ["review PR 12: it moves parsing into the trunk thread", { pull: 12 }],
  ["Review docs, tests and naming in PR 12", { pull: 12 }],
  ["Are the docs right?", { branch: "docs", guess: true }],
  ["What of #3?", { pull: 3, guess: true }],
  ["Review src/sum.js", { unknown: "src/sum.js" }],
  ["Review fix-cahce", { unknown: "fix-cahce" }],
  ["Review it, with its docs and tests", { unclear: ["docs", "tests"] }],
  ["Review the branch carefully", {}],
  ["Review branch for races", {}],
  ["Review error-handling", {}],
  ["Review this branch end-to-end", {}],
  ["Review fix-cache, and check that it guards against SQL-injection", { branch: "fix-cache" }],
])("%s", (request, subject) => expect(parseReviewSubject(request, branches)).toEqual(subject));

test.each([
  ["Review branch feature/smu", "did you mean feature/sum?"],
  ["Review feature/sum against main", "no branch main to compare with"],
  ["Review feature/sum against no-such-base", "no branch no-such-base to compare with"],
  ["Review PR 12 against release/v2.x", "no branch release/v2.x"],
  ["Review fix-cache against the relase/1.2", "no branch relase/1.2"],
  ["Review branch staging", "no branch staging to review"],
  ["Compare feature/sum with fix-cache", "Say which"],
  ["PR 12 needs a review. It reverts PR 5", "PR 12 and PR 5"],
  ["Follow-up to PR 9, ready for review. https://github.com/a/b/pull/12", "PR 9 and PR 12"],
  ["PR 9 was merged. Please review, PR 12 is ready", "PR 9 and PR 12"],
  ["Review docs: https://github.com/a/b/pull/12", "PR 12 and branch docs"],
  ["PR 12 is ready for review\r\nIt reverts PR 5", "PR 12 and PR 5"],
  ["Review docs\n\nPR 5 is related", "PR 5 and branch docs"],
  ["Review docs, which reverts PR 5", "PR 5 and branch docs"],
])("%s is refused", (request, message) => expect(() => parseReviewSubject(request, branches)).toThrow(message));

test("any request names only branches that exist, or is refused with a clear error", async () => {
  const words = [...branches.names, "review", "branch", "the", "against", "base", "PR", "#4", "origin/", "a/b", "x-y"];
  const marks = [" ", " ", "\n", ".", "...", "`", "“", ":", "https://x.test/a/b/pull/", "9".repeat(30)];
  const check = (parts) => {
    let subject;
    try {
      subject = parseReviewSubject(parts.flat().join(""), branches);
    } catch (error) {
      return expect(error.name).toBe("AppError");
    }
    for (const name of [subject.branch, subject.base].filter(Boolean)) expect(branches.names).toContain(name);
    expect(subject.pull ?? 0).toBeLessThan(2 ** 31);
  };
  const request = fc.array(fc.tuple(fc.constantFrom(...words), fc.constantFrom(...marks)));
  await fc.assert(
    fc.property(request, (parts) => void check(parts)),
    { seed: 7, numRuns: 150 },
  );
});
