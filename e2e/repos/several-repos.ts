import { describe, expect, test } from "vitest";
import { git } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, startScript } from "#e2e/support/runs.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { admin, alice, api, bob, lib, moveToOtherNode, PUSH, play, TOKEN, world } from "./world.ts";

describe("several repos", () => {
  test("each has its own base, rules and delivery, and unpushed work in each follows the run to another node", async () => {
    const inMono = "cd /repos/mono; cat built model.bin vendor/lib/lib.txt; git checkout -q --recurse-submodules .";
    const pause = heldStep(bash(`cd /repos/lib && ${PUSH}; cd /workspace && ${PUSH}; ${inMono}`));
    const started = await startScript(
      world,
      admin,
      { repo: "api", base: "release-1", with: ["lib"], channel: "pi" },
      bash("echo 2 >version.txt; cat keys/public.txt; echo 'lib 2' >/repos/lib/lib.txt"),
      call("read", { path: "/repos/lib/keys/private.txt" }),
      bash("cd /repos/lib && git show HEAD:keys/private.txt"),
      call("add_repo", { repo: "mono" }),
      bash("cd /repos/mono; echo tuned >model.bin; echo patched >vendor/lib/lib.txt"),
      bash(`cd /repos/lib; echo ${TOKEN} >sample.txt; git add sample.txt; git commit -qm Sample; git push -q`),
      pause.step,
      "Done.",
    );
    await pause.reached;
    const { other, restart } = await moveToOtherNode(started.id);
    const [, fingerprint] = /secrets allow \S+ (\w+)/.exec(resultsIn(started.requests.at(-1))[5]);
    await other.call("secrets.allow", { thread: started.thread, fingerprints: [fingerprint] });
    pause.open();
    const run = await other.ended(started.id).finally(restart);

    expect(started.requests[0].system).toMatch(/\/repos\/lib is a git checkout.*Lib likes tabs/s);
    const [own, read, shown] = resultsIn(started.requests.at(-1));
    expect(own).toContain("api's");
    for (const refusal of [read, shown]) expect(refusal).toContain('rule for read "keys/*" denies');
    expect(resultsIn(started.requests.at(-1)).at(-1)).toContain("the real weights\nlib 1\nPrivate\ntuned\npatched\n");
    const delivered = { branch: run.branch, unpushed: 0, uncommitted: 0 };
    expect(run.deliveries).toMatchObject([
      { repo: "api", base: "release-1", commits: 1, ...delivered },
      { repo: "lib", base: "main", commits: 2, ...delivered },
      { repo: "mono", commits: 0, ...delivered },
    ]);
    expect(git(lib.folder, "show", `${run.branch}:lib.txt`)).toBe("lib 2");
    expect(git(api.folder, "show", `${run.branch}:version.txt`)).toBe("2");
    expect((await admin.call("runs.diff", { id: run.id })).diff).toMatch(/\+2\n.*\+lib 2\n/s);
  });

  test("the model adds a repo that its requester may use, and the thread is hidden from those who may not", async () => {
    const { run, results } = await play(
      alice,
      { repo: "api", channel: "opencode" },
      call("add_repo", { repo: "payroll" }),
      bash(`cd /repos/payroll && cat salaries.txt && echo x >x && ${PUSH}; git reset -q --hard origin/main`),
      "Done.",
    );
    expect(results[0]).toContain("You can read it, and cannot push to it.");
    expect(results[1]).toMatch(/Private.*You may read payroll but not write to it/s);
    expect(run.deliveries).toMatchObject([{ repo: "api" }, { repo: "payroll", head: null }]);
    await expect(bob.call("runs.get", { id: run.id })).rejects.toThrow("There is no run");
    await expect(bob.ask({ repo: "api", with: ["payroll"], text: "Look" })).rejects.toThrow("payroll is not a repo");
  });

  test("a child run works in the repo that it is given, if its requester may", async () => {
    const child = world.model.script(bash(`echo 'lib 3' >lib.txt; ${PUSH}`), "Changed.");
    const follow = (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request).at(-1))[0] });
    const { run, requests, results } = await play(
      bob,
      { repo: "api" },
      call("add_repo", { repo: "payroll" }),
      call("start_run", { agent: "explore", text: "in payroll: Look" }),
      call("start_run", { agent: "coding", repo: "lib", text: child.text }),
      follow,
      "Done.",
    );
    for (const refusal of results.slice(0, 2)) expect(refusal).toContain("payroll is not a repo that bob may use");
    expect(JSON.stringify(requests[0].body.tools)).toContain("The repos include: app, lib, mono, checked.");
    expect(git(lib.folder, "show", `${run.branch}:lib.txt`)).toBe("lib 3");
    expect(run.deliveries).toMatchObject([
      { repo: "api", head: null },
      { repo: "lib", commits: 1 },
    ]);
  });
});
