import { expect, test } from "vitest";
import { createRepo, git } from "#e2e/support/files.ts";
import { loadRepoFiles } from "#machine/environment/guess/repo-files.ts";
import { readFiles } from "./read-files.ts";

test("a huge file is refused by name, and guesses go on without it", async () => {
  const folder = createRepo({ ".nvmrc": " ".repeat(40 * 2 ** 20), "small.txt": "read", large: " ".repeat(9e6) });
  const mirror = { folder, head: git(folder, "rev-parse", "HEAD").trim() };
  await expect(readFiles(mirror, [".nvmrc"])).rejects.toThrow("more than 32 MiB: .nvmrc.");
  expect((await readFiles(mirror, ["small.txt"])).get("small.txt")).toBe("read");
  // This one is too large for the cache.
  expect((await readFiles(mirror, ["large"])).get("large")).toHaveLength(9e6);
  expect([...(await loadRepoFiles(mirror)).problems]).toEqual([expect.stringContaining("without reading them")]);
});
