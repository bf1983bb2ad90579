import { existsSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createRepo, git, SAMPLE_FILES } from "#e2e/support/files.ts";
import { MODEL_KEY, resultsIn } from "#e2e/support/model.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

const permission = {
  bash: { "touch *": "ask", "shred *": "deny" },
  read: { "*.pem": "deny" },
  edit: { "*.lock": "ask" },
};
const SECRETS = { ".env": "WORD=canary\n", "tls/my site.pem": "WORD=canary\n", "tls/notes.txt": "WORD=public\n" };
const REPO_RULES = '\uFEFF// Ours\r\n{ "permission": { "*": "allow", "bash": { "uname *": "deny", }, }, }\r\n';

let world;
let admin;

beforeAll(async () => {
  const broken = createRepo({ ".opencode/opencode.jsonc": '{\n  "permission": {\n    "bash" "deny"\n  }\n}\n' });
  world = await startWorld({
    files: { ...SAMPLE_FILES, ...SECRETS, "opencode.json": REPO_RULES },
    config: { permission, repos: { broken: { url: broken } } },
  });
  ({ admin } = world);
});
afterAll(() => world?.stop());

async function begin(input, steps, who = admin) {
  const { text, requests } = world.model.script(...steps);
  return { ...(await who.call("ask", { repo: "app", text, ...input })), requests };
}
const held = (run) =>
  until(async () => (await admin.call("approvals.list")).approvals.find((one) => one.run === run.id));
const decisions = async (run) =>
  (await admin.events(run.id, "tool_call")).map(({ decision, rule }) => `${decision} ${rule}`);

describe.each(HARNESSES)("on %s", (channel) => {
  test("the deployment's and the repo's rules refuse, and the repo's file is left alone", async () => {
    const steps = [
      bash("shred a"),
      bash("env uname -a"),
      call("read", { path: ".env" }),
      bash("git add -A; git status -s"),
    ];
    const run = await begin({ channel }, [...steps, "Done."]);
    await admin.ended(run.id);
    expect(await decisions(run)).toEqual([
      "refuse config:bash:shred *",
      "refuse repo:bash:uname *",
      "refuse builtin:env",
      "allow default",
    ]);
    expect(resultsIn(run.requests.at(-1))).toEqual([
      expect.stringContaining("denies `shred a`"),
      expect.stringContaining("The repo's rule"),
      expect.stringContaining("may hold secrets"),
      "(no output)",
    ]);
    expect(git(world.repo, "status", "--porcelain")).toBe("");
  });

  test("neither the shell nor a search prints a file that may not be read", async () => {
    const run = await begin({ channel }, [
      bash("cat .env"),
      bash("cd tls && head *"),
      bash("cat tls/*.txt nothing/*.md 2>/dev/null; ls .env"),
      call("grep", { pattern: "WORD" }),
      call("grep", { pattern: "WORD", path: "tls/my site.pem" }),
      "Done.",
    ]);
    await admin.ended(run.id);
    expect(resultsIn(run.requests.at(-1))).toEqual([
      expect.stringMatching(/may hold secrets.*\nNothing in this command ran\.$/),
      expect.stringContaining("denies `tls/my site.pem`"),
      "WORD=public\n.env\n",
      "tls/notes.txt:1:WORD=public",
      expect.stringContaining("denies `tls/my site.pem`"),
    ]);
  });

  test("a command that writes a file is held by an edit rule, until the mode accepts edits", async () => {
    const run = await begin({ channel }, [bash("echo one > a.lock; cat a.lock; rm a.lock"), "Done."]);
    expect(await held(run)).toMatchObject({ rule: "config:edit:*.lock" });
    await admin.call("runs.mode", { id: run.id, mode: "accept-edits" });
    await admin.ended(run.id);
    expect(resultsIn(run.requests.at(-1))).toEqual(["one\n"]);
  });

  test("after a refused push, the model knows to commit again, and the advice delivers its work", async () => {
    const commit = "git checkout -qb x && echo new > new.txt && git add -A && git commit -qm New";
    const followAdvice = (request) => bash(`${commit} && ${/with: (.*)/.exec(resultsIn(request)[0])[1]}`);
    const run = await begin({ channel }, [bash(`${commit} && git push`), followAdvice, "Done."]);
    const { branch } = await admin.ended(run.id);
    const [refusal] = resultsIn(run.requests.at(-1));
    for (const words of ["Nothing in this command ran.", "no commit was made", "including the commit"])
      expect(refusal).toContain(words);
    expect(git(world.repo, "show", `${branch}:new.txt`)).toBe("new");
  });

  test("a held call is allowed once, denied with a reason, or allowed for its thread", async () => {
    const run = await begin({ channel }, [
      bash("touch a"),
      bash("touch a"),
      bash("touch a"),
      bash("ls; touch 'a'"),
      "Done.",
    ]);
    const first = await held(run);
    expect(first).toMatchObject({ tool: "bash", input: { command: "touch a" }, rule: "config:bash:touch *" });
    expect((await admin.call("runs.get", { id: run.id })).status).toBe("waiting");
    const answers = await Promise.all([1, 2].map(() => admin.post("approvals.approve", { id: first.id })));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    await admin.call("approvals.deny", { id: (await held(run)).id, reason: "Once is enough" });
    await admin.call("approvals.approve", { id: (await held(run)).id, thread: true });
    expect((await admin.ended(run.id)).status).toBe("succeeded");
    expect(resultsIn(run.requests.at(-1))[1]).toContain(
      "denied this call: Once is enough\nNothing in this command ran.",
    );
    expect((await decisions(run)).at(-1)).toBe("allow approval:thread");

    const next = await begin({ thread: run.thread }, [bash("touch a"), bash("touch a; touch b"), "Done."]);
    const other = await begin({ channel }, [bash("touch a"), "Done."]);
    expect((await held(next)).input.command).toBe("touch a; touch b");
    for (const one of [next, other]) await admin.call("approvals.deny", { id: (await held(one)).id });
  });

  test("a change of mode answers a held call, and holds from the next call in both directions", async () => {
    const tighten = async () => {
      await admin.call("runs.mode", { id: run.id, mode: "default" });
      return bash("touch c");
    };
    const run = await begin({ channel }, [bash("touch a"), bash("shred --version"), tighten, "Done."]);
    await held(run);
    await admin.call("runs.mode", { id: run.id, mode: "bypass" });
    const last = await until(async () => [await held(run)].find(({ input }) => input.command === "touch c"));
    await admin.call("approvals.deny", { id: last.id });
    await admin.ended(run.id);
    expect((await decisions(run)).map((line) => line.split(" ")[0])).toEqual(["ask", "allow", "ask"]);
    expect((await admin.events(run.id, "approval_decided"))[0]).toMatchObject({ status: "allowed", by: run.requester });
  });

  test("the fifth identical call asks, and so does the sixth", async () => {
    const run = await begin({ channel }, [...Array(6).fill(bash("echo same")), "Done."]);
    await admin.call("approvals.deny", { id: (await held(run)).id });
    await admin.call("approvals.approve", { id: (await held(run)).id });
    await admin.ended(run.id);
    expect(await decisions(run)).toEqual([...Array(4).fill("allow default"), ...Array(2).fill("ask builtin:repeat")]);
  });
});

test("only the requester or a holder of runs:write answers, and no secret is stored", async () => {
  const [ann, bob] = [await world.server.addUser("ann"), await world.server.addUser("bob")];
  const run = await begin({ channel: "pi" }, [bash(`touch ${MODEL_KEY}`), "Done."], ann);
  const approval = await held(run);
  expect(JSON.stringify(approval)).not.toContain(MODEL_KEY);
  await expect(bob.call("approvals.approve", { id: approval.id })).rejects.toMatchObject({ status: 403 });
  await expect(ann.call("approvals.approve", { id: "apr_none" })).rejects.toMatchObject({ status: 404 });
  await ann.call("approvals.deny", { id: approval.id });
  await expect(admin.call("approvals.approve", { id: approval.id })).rejects.toThrow("already decided: ann denied it");
});

test("a repo whose rules do not parse fails the run, naming the line", async () => {
  const { run, requests } = await world.play({ repo: "broken" }, "Done.");
  expect(run).toMatchObject({ status: "failed", error: expect.stringContaining(".opencode/opencode.jsonc:3") });
  expect(requests).toEqual([]);
});

test("held calls outlive a kill: each runs once, expires, or meets the rules as they now are", async () => {
  const hold = async (channel, command) => {
    const run = await begin({ channel }, [bash(command), bash("cat count"), "Done."]);
    return { ...run, approval: (await held(run)).id };
  };
  const kept = await Promise.all(HARNESSES.map((channel) => hold(channel, "touch a; echo x >> count")));
  const late = await Promise.all(HARNESSES.map((channel) => hold(channel, "touch a")));
  const denied = await hold("pi", "touch a; id");

  const { server } = world;
  await server.stop("SIGKILL");
  await until(() => !existsSync(`/proc/${server.pid}`));
  const database = await PGlite.create(join(server.home, "database"));
  await database.query('UPDATE approvals SET "expiresAt" = now() WHERE id = ANY($1)', [
    late.map((run) => run.approval),
  ]);
  await database.close();
  server.writeConfig({ ...world.config, permission: { bash: { ...permission.bash, id: "deny" } } });
  await server.start();

  for (const run of [...kept, denied]) {
    expect((await held(run)).id).toBe(run.approval);
    await admin.call("approvals.approve", { id: run.approval });
    await expect(admin.call("approvals.approve", { id: run.approval })).rejects.toThrow("already decided");
  }
  await expect(admin.call("approvals.approve", { id: "apr_none" })).rejects.toMatchObject({ status: 404 });
  const results = async (run) =>
    (await admin.ended(run.id)) && JSON.stringify(await admin.events(run.id, "tool_refused"));
  for (const run of kept) {
    expect(await results(run)).toBe("[]");
    expect((await admin.events(run.id, "tool_result")).at(-1).output.trim()).toBe("x");
  }
  for (const run of late) {
    expect(await results(run)).toContain("nobody answered in time");
    await expect(admin.call("approvals.approve", { id: run.approval })).rejects.toThrow("it expired");
  }
  expect(await results(denied)).toContain("denies `id`");
});

test("gate check needs no server and no database, and answers each line", async () => {
  const alone = new Switchboard({ config: { permission }, env: { DATABASE_URL: "postgres://unused.invalid/none" } });
  const line = (command, agent = "coding") => JSON.stringify({ agent, tool: "bash", input: { command } });
  const lines = [
    line("git push origin work/7"),
    line("touch a"),
    "",
    "{",
    line("ls", "nobody"),
    line("shred a"),
    line("uname \u2028"),
  ];
  const args = ["gate", "check", "--branch", "work/7", "--mode", "auto", "--repo", world.repo, "--json"];
  const { code, stdout, stderr } = await alone.cli(args, { stdin: `\uFEFF${lines.join("\r\n")}` });
  expect(
    stdout
      .trim()
      .split("\n")
      .map((text) => JSON.parse(text).rule),
  ).toEqual([...["default", "mode:auto", "invalid-call", "invalid-call", "config:bash:shred *", "repo:bash:uname *"]]);
  expect(stderr).toContain("Line 5: nobody is not an agent");
  expect(code).toBe(2);
  expect(existsSync(join(alone.home, "database"))).toBe(false);
});
