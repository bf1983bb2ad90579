import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commit, createRepo, git } from "#e2e/support/files.ts";
import { findGuides, guideText } from "./guides.ts";

async function guideIn(files, links = {}) {
  const repo = createRepo(files);
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(join(repo, link, ".."), { recursive: true });
    symlinkSync(target, join(repo, link));
    commit(repo, {});
  }
  const mirror = { folder: join(repo, ".git"), head: git(repo, "rev-parse", "HEAD") };
  const [guide] = await findGuides(mirror, ["."]);
  return guide && guideText(mirror, guide, (path) => !path.startsWith("private/"));
}

test.each(["", " \r\n", "\ufeff", Buffer.from("No mark", "utf16le")])(
  "an AGENTS.md of %j does not hide CLAUDE.md",
  async (text) => {
    expect(await guideIn({ "AGENTS.md": text, "CLAUDE.md": "Use tabs." })).toBe(
      "The repo's CLAUDE.md says:\n\nUse tabs.",
    );
  },
);

test("a UTF-16 guide is read as text", async () => {
  expect(await guideIn({ "AGENTS.md": Buffer.from("\ufeffCafé", "utf16le") })).toBe(
    "The repo's AGENTS.md says:\n\nCafé",
  );
});

test("imports are relative to their file, are read once, and are not looked for in code", async () => {
  const text = await guideIn({
    "CLAUDE.md": "See @docs/a.md, (@my\\ notes.md) and ask @alice or me@c.md.\r\n`@c.md`\r\n```\r\n@c.md\r\n```\r\n",
    "docs/a.md": "ONE @./b.md#style @../CLAUDE.md",
    "docs/b.md": "TWO @a.md",
    "my notes.md": "THREE",
    "c.md": "NEVER",
  });
  expect(text.match(/ONE|TWO|THREE|NEVER|See/g)).toEqual(["See", "ONE", "TWO", "THREE"]);
  expect(text).toContain("docs/b.md, which docs/a.md imports, says:");
});

test("an import cannot leave the repo, or reach what the rules hide, even by a link", async () => {
  const text = await guideIn(
    {
      "AGENTS.md": "@private/x @link.md @docs/folder/x @out.md @../outside @/c.md @~/c.md",
      "private/x": "NEVER",
      "c.md": "NEVER",
    },
    { "link.md": "private/x", "docs/folder": "../private", "out.md": "../outside" },
  );
  expect(text).not.toContain("NEVER");
  expect(text.match(/the rules do not let this run read it/g)).toHaveLength(3);
});

test("a link that goes up from a linked folder is judged by where it really leads", async () => {
  const files = { "AGENTS.md": "@link.md", "private/x": "NEVER", "private/inner/y": "Y" };
  const text = await guideIn(files, { folder: "private/inner", "link.md": "folder/../x" });
  expect(text).toContain("link.md, which AGENTS.md imports, is left out");
});

test("the top guide may be a link, but not to what the rules hide", async () => {
  const files = { "docs/guide.md": "Use tabs.", "private/x": "NEVER" };
  expect(await guideIn(files, { "AGENTS.md": "docs/guide.md" })).toContain("Use tabs.");
  expect(await guideIn(files, { "AGENTS.md": "private/x" })).toMatch(/^The repo's AGENTS.md is left out[^\n]*$/);
});

test("a guide that is too long says where it was cut", async () => {
  const text = await guideIn({ "AGENTS.md": `@more.md ${"x".repeat(100_000)}`, "more.md": "NEVER" });
  expect(text.slice(-200)).toMatch(
    /Cut here\. Read AGENTS\.md.*more\.md, which AGENTS\.md imports, is left out for length/s,
  );
});

test("a guide is cut between characters", async () => {
  expect((await guideIn({ "AGENTS.md": `x${"😀".repeat(50_000)}` })).slice(-60)).toContain("😀\n\n[Cut here.");
});
