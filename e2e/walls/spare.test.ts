import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { commit, git } from "#e2e/support/files.ts";
import { until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

test("a checkout that was kept ready is as a new clone would be, and holds nothing of an earlier run", async () => {
  const world = await startWorld({
    files: Object.fromEntries(
      Array.from({ length: 1500 }, (_, index) => [`src/${index}.txt`, index === 999 ? "x" : String(index)]),
    ),
  });
  onTestFinished(world.stop);
  git(world.repo, "branch", "gone");
  const first = await world.play({ repo: "app" }, bash("printf y > src/999.txt; echo mine > left.txt"), "Done.");
  // A change that keeps a file's size is seen even right after the checkout, and only what changed is stored.
  expect(first.events.find(({ type }) => type === "files_changed").paths).toEqual(["left.txt", "src/999.txt"]);
  const saved = join(world.server.home, "workspaces", first.run.thread, "scratch/history/objects");
  expect(readdirSync(saved, { recursive: true }).length).toBeLessThan(50);
  const workspaces = join(world.server.home, "workspaces");
  const spare = await until(() =>
    readdirSync(workspaces).find(
      (name) => name.startsWith("spare") && existsSync(join(workspaces, name, "tree/.git/index")),
    ),
  );

  git(world.repo, "branch", "-D", "gone");
  git(world.repo, "rm", "-q", "src/0.txt");
  commit(world.repo, { "new.txt": "new\n" }, "Move on");
  git(world.repo, "tag", "v2");
  const look =
    "git status --short; ls; ls src/0.txt 2>/dev/null; git log -1 --format=%s main; git tag; git branch -r --list '*gone'; git branch --show-current";
  // The spare's index is written just before it is ready, so the first of these may come too early for it.
  await until(async () => {
    const { run, events } = await world.play({ repo: "app" }, bash(look), "Done.");
    expect(events.find(({ type }) => type === "tool_result").output).toBe(`new.txt\nsrc\nMove on\nv2\n${run.branch}\n`);
    return !existsSync(join(workspaces, spare));
  });
});
