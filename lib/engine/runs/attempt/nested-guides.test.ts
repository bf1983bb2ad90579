import { join } from "node:path";
import { expect, test } from "vitest";
import { createRepo, git } from "#e2e/support/files.ts";
import { NestedGuides } from "./nested-guides.ts";

test("a guide that cannot be read does not fail its call, and is given once with a later one", async () => {
  const repo = createRepo({ "pkg/AGENTS.md": "Use tabs." });
  const mirror = { folder: join(repo, ".git"), head: git(repo, "rev-parse", "HEAD") };
  const checkout = { path: "/workspace", mirror };
  const context = { workspace: { checkouts: [checkout] }, attempt: { record() {} } };
  const guides = new NestedGuides(context, { mayRead: () => true });
  const found = await guides.find({ tool: "read", input: { path: "pkg/a.txt" } });

  checkout.mirror = { ...mirror, folder: join(repo, "missing") };
  expect(await guides.take(found)).toBe("");
  checkout.mirror = mirror;
  expect(await guides.take(found)).toContain("Use tabs.");
  expect(await guides.take(found)).toBe("");
});
