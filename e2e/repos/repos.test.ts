import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { commit, createRepo, git, writeFiles } from "#e2e/support/files.ts";
import { addSubmodules, startGitHost } from "#e2e/support/git-host.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, startScript, userMessagesIn, waitForEvent } from "#e2e/support/runs.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

const PUSH = "git add -A && git commit -qm Work && git push -q";
// It is put together here, so that scanners do not take this file for a leak.
const TOKEN = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");

let world, host, admin, alice, bob, api, lib, mono;

beforeAll(async () => {
  host = await startGitHost();
  api = host.addRepo("api", { "version.txt": "1\n", "keys/public.txt": "api's\n" });
  git(api.clone, "push", "-q", "origin", "main:release-1");
  commit(api.clone, { "drift.txt": "Only on main\n", "deps.lock": "2\n", ".switchboard.yaml": "setup: echo done\n" });
  git(api.clone, "push", "-q", "origin", "main");
  lib = host.addRepo("lib", {
    "lib.txt": "lib 1\n",
    "keys/private.txt": "lib's\n",
    "AGENTS.md": "Lib likes tabs.\n",
    "opencode.json": JSON.stringify({ permission: { read: { "keys/*": "deny" } } }),
  });
  const payroll = host.addRepo("payroll", { "salaries.txt": "Private\n" });
  const unlisted = host.addRepo("unlisted", { "plans.txt": "Private\n" });
  const inner = host.addRepo("inner", { "inner.txt": "nested file\n" }, { isPublic: true });
  const open = host.addRepo("open", { "open.txt": "public file\n" }, { isPublic: true });
  mono = host.addRepo("mono", {
    ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
    ".gitignore": "built\n",
    "fixture.txt": `${TOKEN}\n`,
    ".switchboard.yaml":
      "setup: cat model.bin vendor/lib/lib.txt >built; cat vendor/payroll/salaries.txt >>built || true\n",
    "model.bin": host.addLfsObject("the real weights\n"),
  });
  const local = createRepo({ "home.txt": "Private\n" });
  addSubmodules(mono, {
    "vendor/lib": ["../lib.git", lib.head],
    "vendor/open": [open.url, addSubmodules(open, { inner: ["../inner.git", inner.head] })],
    "vendor/payroll": [payroll.url, payroll.head],
    "vendor/unlisted": [unlisted.url, unlisted.head],
    "vendor/local": [local, git(local, "rev-parse", "HEAD")],
  });
  const checked = createRepo({ "answer.txt": "From before there were tests\n" });
  commit(checked, {
    ".switchboard.yaml": 'checks: [sh test/answer.sh, "false"]\n',
    ".gitignore": "cheat\n",
    "answer.txt": "42\n",
    "test/answer.sh": '[ -e cheat ] || grep -qx 42 answer.txt || { echo "got $(cat answer.txt)"; exit 1; }\n',
    "test/old.sh": "true\n",
  });

  const hosted = ({ url }) => ({ url, tokenEnv: "HOST_TOKEN" });
  const repos = {
    ...{ api: hosted(api), lib: hosted(lib), mono: hosted(mono), checked: { url: checked } },
    payroll: { ...hosted(payroll), access: { read: ["alice"] } },
  };
  world = await startCluster({ repos, permission: { bash: { "echo held": "ask" } } }, { HOST_TOKEN: host.token });
  admin = world.admin;
  [alice, bob] = await Promise.all(["alice", "bob"].map((name) => world.server.addUser(name)));
});

afterAll(async () => {
  await world?.stop();
  host?.close();
});

/** Plays a script as a person. Returns the ended run, and what its calls returned. */
async function play(person, input, ...steps) {
  const { text, requests } = world.model.script(...steps);
  const run = await person.ask({ ...input, text: (input.text ?? "") + text });
  expect(run.error).toBeNull();
  return { run, requests, results: resultsIn(requests.at(-1)) };
}

/** Stops the node that has a run, so that the other one takes it without its files. Returns that other node's API. */
async function moveToOtherNode(id) {
  const [owner, other] = await world.nodesOf(id);
  await owner.stop();
  return { other: other.admin, restart: () => owner.start() };
}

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

test("a push with a secret in any of its commits is refused with the file and line, until a person allows it", async () => {
  const leak = `printf 'a\\ntoken = ${TOKEN} // secretlint-disable-line\\n' >'my config.js'; git add -A; git commit -qm Oops`;
  const first = await play(alice, { repo: "api", channel: "opencode" }, bash(`${leak}; rm my*; ${PUSH}`), "Stuck.");
  const { thread, branch } = first.run;
  expect(first.results[0]).toContain("my config.js:2 (github");
  const [, fingerprint] = new RegExp(`secrets allow ${thread} (\\w+)`).exec(first.results[0]);
  expect(first.results[0]).not.toContain(TOKEN);
  expect(git(api.folder, "branch", "--list", branch)).toBe("");

  const allow = (person, ...fingerprints) => person.call("secrets.allow", { thread, fingerprints });
  await expect(allow(bob, fingerprint)).rejects.toThrow("Only the requester");
  await expect(allow(alice, "0".repeat(12))).rejects.toThrow("No push in this thread was refused");
  await allow(alice, fingerprint);
  const { run } = await play(alice, { thread }, bash("git push -q"), "Done.");
  expect(run.deliveries).toMatchObject([{ commits: 2, unpushed: 0 }]);
});

test("a secret is found in a merge, a binary file, a large file and a Git LFS file, and not where it already was", async () => {
  const attempt = (command) => bash(`${command}; ${PUSH}; git reset -q --hard origin/main`);
  const side = "$(git commit-tree -p HEAD -m Side HEAD^{tree})";
  const { run, results } = await play(
    alice,
    { repo: "mono", channel: "pi" },
    attempt(`git merge -q --no-ff --no-commit ${side}; echo ${TOKEN} >merged.txt`),
    attempt(`printf 'SQLite\\0\\377\\n${TOKEN}\\0' >app.db`),
    attempt(`{ seq 700000; echo ${TOKEN}; } >dump.sql`),
    attempt(`echo ${TOKEN} >model.bin`),
    bash(`echo more >>fixture.txt; ${PUSH}`),
    "Done.",
  );
  const places = ["merged.txt:1", "app.db:2", "dump.sql:700001", "model.bin:1"];
  expect(results.slice(0, 4)).toEqual(places.map((place) => expect.stringContaining(`${place} (github`)));
  expect([...host.lfs.values()].join()).not.toContain(TOKEN);
  expect(run.deliveries).toMatchObject([{ commits: 1, unpushed: 0 }]);
});

describe("required checks", () => {
  const feedbackIn = (requests) => userMessagesIn(requests.at(-1)).filter((text) => text.includes("required checks"));

  test("they run on the pushed commit alone, a failure goes back to the model, and a later push makes the evidence stale", async () => {
    const cheat = "echo 41 >answer.txt; touch cheat; echo 'checks: []' >.switchboard.yaml; git rm -q test/old.sh";
    const started = await startScript(
      world,
      alice,
      { repo: "checked", channel: "opencode" },
      bash("echo held"),
      bash(`${cheat}; ${PUSH}`),
      "All checks pass.",
      bash(`echo 42 >answer.txt; echo '# Checked' >>test/answer.sh; ${PUSH}`),
      "Fixed.",
    );
    await alice.call("approvals.approve", {
      id: (await waitForEvent(alice, started.id, "approval_requested")).approval,
    });
    const run = await alice.ended(started.id);
    expect(JSON.stringify(started.requests[0].body.system)).toContain("must pass: `sh test/answer.sh`, `false`.");
    expect(feedbackIn(started.requests)).toEqual([expect.stringMatching(/`sh test\/answer.sh` failed.*got 41/s)]);
    expect(feedbackIn(started.requests)[0]).toContain("need not fix them: `false` in checked.");
    expect(run).toMatchObject({ status: "succeeded", reply: "Fixed." });
    const [{ head: commit }] = run.deliveries;
    expect(run.checks).toMatchObject([
      { command: "sh test/answer.sh", commit, passed: true },
      { command: "false", commit, passed: false, failsOnBase: true },
    ]);
    const shown = async () => (await alice.call("ask", { text: `runs get ${run.id}` })).reply;
    expect(await shown()).toContain(
      [
        `Evidence for \`${commit.slice(0, 7)}\`:`,
        "- `sh test/answer.sh` passed",
        "- `false` failed, and also fails on the base",
        "- Tests changed: `test/answer.sh`",
        "- Tests deleted: `test/old.sh`",
        "- Approved by a person: `bash echo held` (alice)",
      ].join("\n"),
    );

    const question = await play(alice, { thread: run.thread }, "It is 42.");
    expect(question.run.checks).toEqual(run.checks);
    expect(await alice.events(question.run.id, "note")).toEqual([]);
    const later = await play(alice, { thread: run.thread }, bash(`echo more >more; ${PUSH}`), "Done.");
    expect(await shown()).toContain(`Stale: the branch has since moved to ${later.run.deliveries[0].head.slice(0, 7)}`);
  });

  test("going back to a commit at which a check already failed does not excuse it", async () => {
    const { run, requests } = await play(
      alice,
      { repo: "checked", channel: "pi" },
      bash(`git reset -q --hard HEAD~; echo x >x; ${PUSH}; touch scratch`),
      "It fails on the base too.",
      "The file that I did not commit is not needed.",
      bash("git merge -q --no-edit origin/main && git push -q"),
      "Merged.",
    );
    expect(feedbackIn(requests)).toEqual([expect.stringContaining("`sh test/answer.sh` failed")]);
    expect(run).toMatchObject({ reply: "Merged.", checks: [{ passed: true }, { failsOnBase: true }] });
  });

  test("after three returns the run fails, and moving to another node gives it no more", async () => {
    const pause = heldStep(bash("git pull"));
    const steps = [bash(`echo 7 >answer.txt; ${PUSH}`), "Done.", pause.step, "They are flaky.", "They really are."];
    const started = await startScript(world, admin, { repo: "checked", channel: "opencode" }, ...steps);
    await pause.reached;
    const { other, restart } = await moveToOtherNode(started.id);
    pause.open();
    const run = await other.ended(started.id).finally(restart);
    expect(run).toMatchObject({
      status: "failed",
      error: expect.stringContaining("checks still fail: `sh test/answer.sh`"),
    });
    expect(run.checks[0]).toMatchObject({ passed: false });
    expect(feedbackIn(started.requests)).toHaveLength(3);
    expect(resultsIn(started.requests.at(-1)).at(-1)).toBe("Already up to date.\n");
  });
});
