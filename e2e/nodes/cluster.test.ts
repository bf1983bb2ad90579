import pg from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { git } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import {
  heldStep,
  isRunning,
  pidOf,
  startScript,
  uniqueSleep,
  userMessagesIn,
  waitForEvent,
} from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { joinWith, version } from "#e2e/support/terminal.ts";
import { FEATURE_HARNESSES, HARNESSES } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let cluster;
const start = (...args) => startScript(cluster, cluster.admin, ...args);

beforeAll(async () => {
  cluster = await startCluster({ permission: { bash: { "echo apply*": "escalate", "echo later*": "ask" } } });
});
afterAll(() => cluster?.stop());

test("a terminal joins its run, types a command and leaves through the other node", async () => {
  const { thread } = (await cluster.play({ repo: "app" }, "Hello.")).run;
  const { run, ticket } = await cluster.admin.call("attach", { target: thread, version });
  await until(async () => (await cluster.admin.call("runs.get", { id: run.id })).startedAt);
  const [, other] = await cluster.nodesOf(run.id);
  const { host, leave } = await joinWith(other, ticket);
  expect(await host.call("attach/command", { command: "pwd" })).toEqual({ output: "/workspace\n", exitCode: 0 });
  await leave();
  expect((await cluster.admin.ended(run.id)).status).toBe("succeeded");
});

test.each(FEATURE_HARNESSES)("any node approves, steers and stops a run on %s", async (channel) => {
  const held = heldStep("Never.");
  const { id, thread } = await start({ channel, repo: "app" }, bash("echo later"), held.step);
  const { approval } = await waitForEvent(cluster.admin, id, "approval_requested");
  const [, { admin }] = await cluster.nodesOf(id);
  await admin.call("ask", { thread, text: "From afar." });
  await admin.call("approvals.deny", { id: approval });
  await held.reached;
  const waiting = admin.ask({ thread, text: "And wait." });
  await waitForEvent(admin, id, "message", 3);
  await admin.call("runs.stop", { id, mode: "hard" });
  expect(await waiting).toMatchObject({ id, status: "stopped" });
  expect((await admin.request(`/runs/${id}`)).status).toBe(200);
});

test("streamed text reaches a watcher on another node, and is not sent to every node", async ({ onTestFinished }) => {
  const bystander = new pg.Client(cluster.postgres.url);
  await bystander.connect();
  onTestFinished(() => bystander.end());
  let heard = "";
  bystander.on("notification", ({ payload }) => (heard += payload));
  await bystander.query("LISTEN switchboard");

  // The model stalls in the middle of its text, so the run goes on until it is stopped.
  const held = heldStep({ text: "Walrus. ".repeat(50), stall: { after: 5, ms: 60_000 } });
  const { id } = await start({}, held.step);
  await held.reached;
  const [, { admin }] = await cluster.nodesOf(id);
  const stream = await admin.request(`/api/runs/${id}/stream`);
  held.open();
  let shown = "";
  for await (const chunk of stream.body.pipeThrough(new TextDecoderStream())) {
    shown += chunk;
    if (shown.includes("Walrus")) break;
  }
  await admin.call("runs.stop", { id, mode: "hard" });
  await admin.ended(id);
  await until(() => heard.includes(`control:${id}`));
  expect(shown).toMatch(/event: delta\n.*Walrus/);
  expect(heard).not.toContain("Walrus");
});

describe("an escalated call", () => {
  let tokens;
  const on = (node, name) => node.as(tokens[name]);
  const heldCall = (id, count) => waitForEvent(cluster.admin, id, "approval_requested", count);

  beforeAll(async () => {
    tokens = {};
    for (const user of ["asker", "lead", "member"]) {
      await cluster.admin.call("users.add", { name: user });
      tokens[user] = (await cluster.admin.call("tokens.create", { user })).token;
    }
    await cluster.admin.call("groups.set", { name: "leads", members: ["asker,lead"], grants: ["runs:write"] });
  });

  test.each(FEATURE_HARNESSES)("on %s waits for a second person each time, on either node", async (channel) => {
    const steps = [bash("echo apply"), bash("echo apply"), bash("echo apply"), "Done."];
    const { id, requests } = await startScript(
      cluster,
      on(cluster.nodes[0], "asker"),
      { channel, repo: "app", mode: "auto" },
      ...steps,
    );
    const { approval, reason } = await heldCall(id);
    expect(reason).toContain("It needs a second person: lead or admin.");
    const [, far] = await cluster.nodesOf(id);
    for (const node of cluster.nodes)
      for (const name of ["asker", "member"])
        await expect(on(node, name).call("approvals.approve", { id: approval })).rejects.toMatchObject({ status: 403 });
    for (const mode of ["accept-edits", "auto"]) await on(far, "asker").call("runs.mode", { id, mode });
    const answers = await Promise.allSettled(
      cluster.nodes.map((node) => on(node, "lead").call("approvals.approve", { id: approval, thread: true })),
    );
    expect(answers.map(({ value, reason }) => value?.status ?? reason.code).sort()).toEqual(["allowed", "conflict"]);

    await on(far, "asker").call("approvals.deny", { id: (await heldCall(id, 2)).approval });
    await heldCall(id, 3);
    await far.admin.call("runs.mode", { id, mode: "bypass" });
    await cluster.admin.ended(id);
    expect(resultsIn(requests.at(-1))).toEqual([
      expect.stringMatching(/^apply/),
      expect.stringContaining("asker denied this call"),
      expect.stringMatching(/^apply/),
    ]);
    expect((await cluster.admin.events(id, "approval_decided")).map(({ by }) => by)).toEqual([
      "lead",
      "asker",
      "admin",
    ]);
    const { entries } = await cluster.admin.call("audit.list", { action: "approvals" });
    expect(entries.filter(({ detail }) => detail.run === id)).toHaveLength(3);
  });

  test("is not allowed by someone who has steered the run", async () => {
    const asker = on(cluster.nodes[0], "asker");
    const lead = on(cluster.nodes[1], "lead");
    const { id } = await startScript(cluster, asker, { channel: "pi", repo: "app" }, bash("echo apply"), "Done.");
    const { approval } = await heldCall(id);
    await lead.call("ask", { thread: (await asker.call("runs.get", { id })).thread, text: "Apply it." });
    expect((await lead.call("approvals.list")).approvals).toMatchObject([{ id: approval, canAllow: false }]);
    await expect(lead.call("approvals.approve", { id: approval })).rejects.toThrow("has written in its thread");
    await cluster.admin.call("runs.stop", { id, mode: "hard" });
    await cluster.admin.ended(id);
  });

  test("of a child run is not its requester's to allow, even if that is an admin", async () => {
    const child = cluster.model.script(bash("echo apply"), "Looked.");
    const follow = (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request)[0])[0] });
    const { id } = await start(
      { repo: "app", mode: "auto" },
      call("start_run", { agent: "explore", text: child.text }),
      follow,
      "Done.",
    );
    const held = await until(async () =>
      (await cluster.admin.call("approvals.list")).approvals.find((one) => one.escalated),
    );
    expect(held).toMatchObject({
      canAllow: false,
      reason: expect.stringContaining("nobody else who holds runs:write can see"),
    });
    await expect(cluster.admin.call("approvals.approve", { id: held.id })).rejects.toThrow("other than its requester");
    await cluster.admin.call("runs.stop", { id, mode: "hard" });
    await cluster.admin.ended(id);
  });

  test("is not released by the requester's answer to an older ask rule", async () => {
    const { id, requests } = await start({ repo: "app" }, bash("echo later"), "Done.");
    const { approval } = await heldCall(id);
    const [owner] = await cluster.nodesOf(id);
    for (const node of cluster.nodes)
      node.writeConfig({ ...cluster.config, permission: { bash: { "echo later*": "escalate" } } });
    await owner.admin.call("config.reload");
    await cluster.admin.call("approvals.approve", { id: approval });
    await cluster.admin.ended(id);
    expect(resultsIn(requests.at(-1))).toEqual([expect.stringContaining("Make the call again to ask a second person")]);
  });
});

test("one who waits on a follow-up gets the answer of the run that it moves to", async () => {
  const held = heldStep({ error: { status: 401, message: "no" } });
  const { id, thread } = await start({}, held.step);
  await held.reached;
  const [, { admin }] = await cluster.nodesOf(id);
  const waiting = admin.ask({ thread, text: cluster.model.script("Second go.").text });
  await waitForEvent(admin, id, "message", 2);
  held.open();
  expect(await waiting).toMatchObject({ status: "succeeded", reply: "Second go." });
  expect((await admin.ended(id)).status).toBe("failed");
});

test("requests that race for one new thread make one run", async () => {
  const held = heldStep("Done.");
  const { text } = cluster.model.script(held.step);
  const asks = [0, 1, 0, 1, 0, 1].map((node) => cluster.nodes[node].admin.call("ask", { thread: "raced", text }));
  const ids = new Set((await Promise.all(asks)).map(({ id }) => id));
  held.open();
  expect(ids.size).toBe(1);
  await cluster.admin.ended([...ids][0]);
  expect(await cluster.admin.events([...ids][0], "delivered")).toHaveLength(6);
});

test("a paused node's run is taken over from its checkpoint, and on waking the node can neither write, spend nor push", async () => {
  // The sandbox goes on while its node is paused, so its push is waiting at the door when the node wakes.
  const pause = uniqueSleep();
  const last = heldStep("Done elsewhere.");
  const before = (await cluster.sql("SELECT 1 FROM checkpoints")).length;
  const { id, branch, requests } = await start(
    { channel: "opencode", repo: "app" },
    bash("echo draft > draft.txt"),
    async () => {
      await until(async () => (await cluster.sql("SELECT 1 FROM checkpoints")).length > before);
      return bash(`git commit -q --allow-empty -m Stale; ${pause}; git push`);
    },
    bash("cat draft.txt"),
    last.step,
  );
  const sleeper = await until(() => pidOf(pause, { exactly: true }));
  const [paused, { admin }] = await cluster.nodesOf(id);
  process.kill(paused.pid, "SIGSTOP");
  try {
    process.kill(sleeper);
    const request = await last.reached;
    expect(resultsIn(request).slice(1)).toEqual([
      expect.stringContaining("interrupted"),
      expect.stringContaining("draft"),
    ]);
    expect(userMessagesIn(request).join()).toMatch(/restored/i);
  } finally {
    process.kill(paused.pid, "SIGCONT");
  }
  const { length } = await admin.events(id);
  await until(() => !isRunning(`${paused.home}/workspaces`));
  expect(await admin.events(id)).toHaveLength(length);
  last.open();
  expect(await admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Done elsewhere." });
  // One request for each step, and one that reminds the model of its draft.
  expect(requests).toHaveLength(5);
  expect(userMessagesIn(requests[4]).at(-1)).toContain("not delivered");
  expect(git(cluster.repo, "branch", "--list", branch)).toBe("");
});

test("while the database is away requests fail clearly, and afterwards runs go on", async () => {
  const held = heldStep(bash("echo once >> count.txt"));
  const runs = [];
  for (const channel of HARNESSES)
    runs.push(await start({ channel, repo: "app" }, held.step, bash("cat count.txt"), "Done."));
  await until(() => runs.every(({ requests }) => requests.length > 0));
  for (const { id } of runs) await waitForEvent(cluster.admin, id, "workspace");

  await cluster.postgres.shutDown();
  held.open();
  for (const { admin } of cluster.nodes) {
    await expect(admin.call("ask", { text: "Hi" })).rejects.toMatchObject({
      status: 503,
      message: expect.stringContaining("database cannot be reached"),
    });
  }
  await cluster.postgres.start();
  for (const { id, requests } of runs) {
    expect(await cluster.admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Done." });
    expect(resultsIn(requests.at(-1)).at(-1).trim()).toBe("once");
  }
});

test("a question outlasts its node as only a row, and is answered on the other", async () => {
  const steps = [bash("echo draft > draft.txt"), call("ask_user", { question: "Go on?" }), bash("cat draft.txt")];
  const { id, thread, requests } = await start({ repo: "app" }, ...steps, "Done.");
  await waitForEvent(cluster.admin, id, "approval_requested");
  const [owner, other] = await cluster.nodesOf(id);
  await owner.stop();
  const parked = `SELECT FROM runs WHERE id = $1 AND "parkedUntil" IS NOT NULL AND node IS NULL`;
  await until(async () => (await cluster.sql(parked, [id])).length > 0);
  // The resumed conversation is read from the record, and must not be read before the answer is in it.
  await cluster.sql(`
    CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NEW; END';
    CREATE TRIGGER slow_results BEFORE INSERT ON events FOR EACH ROW
      WHEN (NEW."runId" = '${id}' AND NEW.type = 'tool_result') EXECUTE FUNCTION pause()`);
  expect(await other.admin.ask({ thread, text: "Yes" })).toMatchObject({ id, status: "succeeded" });
  expect(resultsIn(requests.at(-1)).slice(1)).toEqual(["Yes", expect.stringContaining("draft")]);
  await owner.start();
});

test("SIGTERM hands a run over", async () => {
  const sleep = uniqueSleep();
  const { id, requests } = await start(
    { repo: "app" },
    bash(`echo x >> count.txt; ${sleep}`),
    bash("cat count.txt"),
    "Done.",
  );
  await until(() => isRunning(sleep, { exactly: true }));
  const [leaving, { admin }] = await cluster.nodesOf(id);
  await leaving.stop();
  expect(leaving.child.exitCode).toBe(0);
  expect(await admin.ended(id)).toMatchObject({ status: "succeeded" });
  expect(resultsIn(requests.at(-1)).at(-1).trim()).toBe("x");
  expect(isRunning(sleep)).toBe(false);
});
