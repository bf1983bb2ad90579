import { expect, test } from "vitest";
import { gitBlock } from "#platform/config/blocks/git.ts";
import { branchCollides, branchName, freeBranchName, looksLikeAgentBranch } from "./branch-name.ts";

test.each([
  ["Fix the date test", "fix-date-test"],
  ["Please fix #123, and then update the API docs", "fix-123-then-update"],
  ["Backport month parsing. Parsing only", "backport-month-parsing-only"],
  ["Répare le café\nand more", "repare-le-cafe"],
  ["日付のテストを直して", "work"],
  ["--force ../x @{u} a.lock $(id)", "work"],
  ["Use sk-live-4f9c2b7e and xKqPzLmN to deploy", "use-deploy"],
  ["Set password to swordfish", "set-password"],
  ["Set DB_PASSWORD swordfish", "set"],
  ["Set x = swordfish", "set-x"],
  ['Try "correct horse battery staple" again', "try-again"],
  ["Mail ann@example.test 4111 1111 https://example.test/a", "mail"],
])("the branch for %j is named %s", (request, words) => {
  expect(branchName("switchboard/", request)).toMatch(new RegExp(`^switchboard/${words}-[0-9a-f]{4}$`));
});

test.each([
  ["bot", "bot/"],
  [" bots/sb/ ", "bots/sb/"],
  ["sb-", "sb-"],
])("the prefix %j is read as %s", (branchPrefix, expected) => {
  expect(gitBlock.parse({ branchPrefix }).branchPrefix).toBe(expected);
});

test.each(["", "/a", "a//b", "-a", "a b", "a..b", "a.lock/", "refs/heads/", "origin", "a;b"])(
  "the prefix %j is refused",
  (branchPrefix) => expect(gitBlock.safeParse({ branchPrefix }).success).toBe(false),
);

test("a name that collides with a branch is replaced by a free one", () => {
  for (const other of ["bot", "Bot", "bot/x-3f9a", "bot/x-3f9a/y"])
    expect(branchCollides("bot/x-3f9a", [other])).toBe(true);
  expect(branchCollides("bot/x-3f9a", ["bo", "bot/x", "bots"])).toBe(false);
  expect(freeBranchName("bot/x-3f9a", ["bot"])).toBe("bot-x-3f9a");
  expect(freeBranchName("bot/x-3f9a", ["bot", "bot-x-3f9a/y"])).toMatch(/^bot-x-3f9a-[0-9a-f]{4}$/);
});

test("a person's branch under the same prefix is not taken for an agent's", () => {
  expect(looksLikeAgentBranch("feature/", "feature/login")).toBe(false);
  expect(looksLikeAgentBranch("feature/", "feature/login-3f9a")).toBe(true);
  expect(looksLikeAgentBranch("feature/", "switchboard/thr_old")).toBe(true);
});
