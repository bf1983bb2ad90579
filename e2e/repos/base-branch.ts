import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createRepo, git, writeFiles } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { waitForEvent } from "#e2e/support/runs.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { admin, alice, api, PUSH, play, world } from "./world.ts";

describe("a thread's base", () => {
  test("a backport starts from its base and is counted against it, with the requester's own address", async () => {
    await admin.call("users.link", { name: "alice", email: "alice@example.com" });
    const input = { channel: "opencode", text: "base:origin/release-1 in api: " };
    const { run, requests, results } = await play(alice, input, bash(`ls; echo 1.1 >version.txt; ${PUSH}`), "Done.");
    expect(requests[0].system).toContain("lockfiles differ from those of main");
    expect(results[0]).not.toContain("drift.txt");
    expect(run.deliveries).toMatchObject([{ repo: "api", base: "release-1", commits: 1 }]);
    expect(git(api.folder, "log", "--format=%ae", `release-1..${run.branch}`)).toBe("alice@example.com");

    // The branch has no pull request, so nothing tells the server of a person's push.
    const staleness = async () =>
      (await alice.call("runs.get", { id: run.id })).evidence.map((each) => each.supersededBy);
    expect(await staleness()).toEqual([undefined]);
    git(api.clone, "push", "-qf", "origin", `main:${run.branch}`);
    expect(await staleness()).toEqual([git(api.clone, "rev-parse", "main")]);

    const ask = (more) => alice.call("ask", { text: "Go on", ...more });
    await expect(ask({ thread: run.thread, base: "main" })).rejects.toThrow("builds on release-1");
    await expect(ask({ repo: "api", base: "relase-1" })).rejects.toThrow("no branch relase-1; did you mean release-1?");
    await expect(ask({ base: "main" })).rejects.toThrow("need a main repo");
  });

  test("--uncommitted takes a checkout's work along, and leaves the checkout as it was", async () => {
    const mine = createRepo({ "a.txt": "old\n", "gone.txt": "x\n", ".gitignore": "ignored\n" });
    git(mine, "config", "user.email", "ada@example.com");
    writeFiles(mine, { "a.txt": "edited\n", "new one.bin": Buffer.from([0, 1, 2]), ignored: "x" });
    rmSync(join(mine, "gone.txt"));
    const before = git(mine, "status", "--porcelain");
    const { text } = world.model.script(bash(PUSH), "Done.");
    const { stdout } = await world.server.cli(["ask", "--repo", ".", "--uncommitted", "--json", text], { cwd: mine });
    const run = await admin.ended(JSON.parse(stdout).id);
    expect(run.warnings).toEqual([]);
    expect(git(mine, "show", "--format=%ae", "--name-status", run.branch)).toBe(
      "ada@example.com\n\nM\ta.txt\nD\tgone.txt\nA\tnew one.bin",
    );
    expect(git(mine, "status", "--porcelain")).toBe(before);

    const reading = world.model.script(bash("git status --short"), "Seen.");
    const options = ["--repo", ".", "--uncommitted", "--agent", "explore", "--json"];
    const { id } = JSON.parse((await world.server.cli(["ask", ...options, reading.text], { cwd: mine })).stdout);
    await admin.ended(id);
    git(mine, "commit", "-qam", "Moved on");
    const forked = world.model.script(bash("git status --short"), "Seen again.");
    const { seq: step } = await waitForEvent(admin, id, "tool_call");
    await admin.call("runs.fork", { id, step, text: forked.text, harness: "opencode", wait: true });
    expect(resultsIn(forked.requests.at(-1))).toEqual(Array(2).fill(' M a.txt\n D gone.txt\n?? "new one.bin"\n'));
    await expect(alice.ask({ repo: "api", uncommitted: true, text })).rejects.toThrow("server's own terminal");
  });
});
