import { expect, test } from "vitest";
import { commit, createRepo, git } from "#e2e/support/files.ts";
import { findChangedTests, isTestFile } from "./changed-tests.ts";

test.each(["test.js", "a/b.test.tsx", "pkg/sum_test.go", "test_sum.py", "spec/a.rb", "src/SumTest.java", "a.snap"])(
  "%s is a test",
  (path) => expect(isTestFile(path)).toBe(true),
);

test.each(["src/latest.js", "contest/a.py", "docs/testing.md", "src/Attest.java"])("%s is not a test", (path) =>
  expect(isTestFile(path)).toBe(false),
);

test("a change to how tests are run counts as a changed test, and a new dependency or script does not", async () => {
  const manifest = (scripts, more) => JSON.stringify({ scripts, ...more });
  const real = manifest({ test: "node --test" });
  const repo = createRepo({ "package.json": real, "b/package.json": real, "jest.config.js": "all\n" });
  commit(repo, {
    "package.json": manifest({ test: "true" }),
    "b/package.json": manifest({ test: "node --test", lint: "x" }, { dependencies: { ms: "2" } }),
    "jest.config.js": "none\n",
  });
  expect((await findChangedTests(repo, "HEAD~", "HEAD")).changedTests).toEqual(["jest.config.js", "package.json"]);
});

test("a test counts as changed or deleted if it is edited, removed or renamed out of the suite, and not if it is new or moved", async () => {
  const names = ["edited", "removed", "hidden", "moved"];
  const repo = createRepo(Object.fromEntries(names.map((name) => [`a/${name}.test.js`, `${name}\n`])));
  git(repo, "rm", "-q", "a/removed.test.js");
  git(repo, "mv", "a/hidden.test.js", "a/hidden.js");
  git(repo, "mv", "a/moved.test.js", "moved.test.js");
  commit(repo, { "a/edited.test.js": "weaker\n", "a/new.test.js": "new\n" });
  expect(await findChangedTests(repo, "HEAD~", "HEAD")).toEqual({
    changedTests: ["a/edited.test.js"],
    deletedTests: ["a/hidden.test.js", "a/removed.test.js"],
  });
});
