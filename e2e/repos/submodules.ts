import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { git } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { userMessagesIn } from "#e2e/support/runs.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { alice, bob, host, mono, PUSH, play, world } from "./world.ts";

describe("submodules and Git LFS", () => {
  test("they are checked out, for the setup too, and credentials serve only registered repos that the requester may read", async () => {
    const look = "cat built model.bin vendor/lib/lib.txt vendor/open/{open,inner/inner}.txt; git status --short";
    const { run, requests, results } = await play(
      bob,
      { repo: "mono", agent: "explore", channel: "opencode" },
      bash(`${look}; find vendor/{payroll,unlisted,local} -type f; git -C vendor/lib fetch -q`),
      "Done.",
    );
    expect(results[0].trim()).toBe("the real weights\nlib 1\nthe real weights\nlib 1\npublic file\nnested file");
    const leftOut = "vendor/local, vendor/payroll, vendor/unlisted";
    expect(run.warnings).toEqual([expect.stringContaining(leftOut)]);
    expect(requests[0].system).toContain(leftOut);
    expect([...host.askedWithToken].filter((name) => ["open", "inner", "unlisted"].includes(name))).toEqual([]);
  });

  test("work inside a submodule is shown and restored, and the submodule's filters never run in a snapshot", async () => {
    const filter =
      "git config filter.own.clean 'touch /opt/scratch/ran 2>/dev/null; cat'; echo '* filter=own' >.gitattributes";
    const { run } = await play(
      bob,
      { repo: "mono", channel: "pi" },
      bash("cd vendor/lib; echo 'lib 2' >lib.txt; git commit -qam Mine; cd ../..; git commit -qam Point"),
      bash(`cd vendor/lib; ${filter}; rm AGENTS.md; echo 'lib 3' >lib.txt; echo edited >../open/inner/inner.txt`),
      bash("git -C vendor/open/inner checkout -q .; git reset -q --hard origin/main"),
      "Done.",
      "Left as it is.",
    );
    const [, step, last] = (await bob.events(run.id, "tool_call")).map(({ seq }) => seq);
    const [owner, other] = await world.nodesOf(run.id);
    const scratch = join(owner.home, "workspaces", run.thread, "scratch");
    expect(["history", "ran"].filter((name) => existsSync(join(scratch, name)))).toEqual(["history"]);
    const changedLines = async (input) =>
      (await other.admin.call("runs.diff", { id: run.id, ...input })).diff.match(/^[-+]\w.*/gm);
    expect(await changedLines({ step })).toEqual(["-Lib likes tabs.", "-lib 2", "+lib 3", "-nested file", "+edited"]);
    expect(await changedLines({ step: last })).toEqual(["-edited", "+nested file"]);
    expect((await bob.events(run.id, "files_changed"))[1]).toMatchObject({
      files: 4,
      paths: expect.arrayContaining(["vendor/lib/.gitattributes", "vendor/open/inner/inner.txt"]),
    });

    const look =
      "cat vendor/open/inner/inner.txt; cd vendor/lib; git log --format=%s -1; git status --short; cat lib.txt";
    const { text, requests } = world.model.script(bash(look), "Done.", "Left as it is.");
    const fork = await bob.call("runs.fork", { id: run.id, step, text, harness: "opencode", wait: true });
    expect(userMessagesIn(requests[0]).at(-1)).toMatch(/submodules is there too: .*vendor\/lib/);
    const whole = "edited\nMine\n D AGENTS.md\n M lib.txt\n?? .gitattributes\nlib 3\n";
    expect(resultsIn(requests[1]).at(-1)).toBe(whole);

    for (const node of world.nodes) rmSync(join(node.home, "mirrors"), { recursive: true, force: true });
    const next = await play(bob, { thread: fork.thread }, bash(`${look}; echo 'lib 4' >lib.txt`), "Done.", "As it is.");
    expect(next.results.at(-1)).toBe(whole);
    expect(await changedLines({ id: next.run.id })).toEqual(["-lib 3", "+lib 4"]);
  });

  test("a change is pushed whole or refused", async () => {
    const setQuota = (isFull, command) => () => {
      host.refusesUploads = isFull;
      return bash(command);
    };
    const { run, results } = await play(
      alice,
      { repo: "mono", channel: "pi" },
      bash(
        "cat built vendor/payroll/salaries.txt; echo 'new weights' >model.bin; git commit -qam Train; git push -q --no-verify",
      ),
      setQuota(true, "git push -q"),
      setQuota(false, "git push -q"),
      bash(
        `git -C vendor/lib commit -q --allow-empty -m Mine; ${PUSH}; git reset -q --hard @{u}; git submodule -q update vendor/lib`,
      ),
      "Done.",
    );
    expect(results[0]).toMatch(/Private\nPrivate.*model\.bin is a Git LFS pointer whose content was not sent/s);
    expect(results[1]).toMatch(/refused its Git LFS files.*Over the LFS quota/s);
    expect(results[3]).toContain("the submodule vendor/lib would point to");
    const [, oid] = /sha256:(\w+)/.exec(git(mono.folder, "show", `${run.branch}:model.bin`));
    expect(String(host.lfs.get(oid))).toBe("new weights\n");
    expect(run.deliveries).toMatchObject([{ commits: 1, unpushed: 0, uncommitted: 0 }]);
    await expect(bob.call("runs.get", { id: run.id })).rejects.toThrow("There is no run");
  });
});
