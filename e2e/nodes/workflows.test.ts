// The worker on a real PostgreSQL, in this process, so that the tests can give it workflows of their own.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { ROOT } from "#e2e/support/files.ts";
import { startPostgres } from "#e2e/support/postgres.ts";
import { until } from "#e2e/support/server.ts";
import { stopRun } from "#engine/runs/commands/stop.ts";
import { steer } from "#engine/runs/control.ts";
import { finish } from "#engine/runs/finish.ts";
import { findSuccessorOf } from "#engine/runs/follow-ups.ts";
import { workOnRun } from "#engine/runs/lifecycle.ts";
import { claim, releaseClaim } from "#engine/runs/queue/claim.ts";
import { enqueue } from "#engine/runs/queue/queue.ts";
import { afterServerLoss, SERVER_LOST } from "#engine/runs/queue/server-loss.ts";
import { startWorker } from "#engine/runs/queue/worker.ts";
import { submit } from "#engine/runs/submit.ts";
import { driveWorkflow } from "#engine/runs/workflow.ts";
import { loadRepoRights } from "#machine/git/rights.ts";
import { firstAdmin } from "#platform/access/users.ts";
import { parseConfig } from "#platform/config/load.ts";
import { forwardToRun } from "#platform/db/nodes.ts";
import { closeDatabase, openDatabase } from "#platform/db/open.ts";
import { transaction } from "#platform/db/transaction.ts";
import { append } from "#platform/record/append.ts";
import { readEvents } from "#platform/record/read.ts";

const CONFIG = `
limits: { maxLiveRuns: 1 }
providers:
  local: { wire: openai-chat, baseUrl: "http://model.test/v1" }
`;

let postgres;
let services;
let stopWorker;
// The run that takes over a follow-up has the `general` agent. It parks here, so that no harness starts.
const workflows = new Map([["general", async () => undefined]]);

beforeAll(async () => {
  postgres = await startPostgres();
  const database = await openDatabase({ root: ROOT, databaseUrl: postgres.url });
  services = {
    ...database,
    actor: await firstAdmin(database.db),
    env: { host: "127.0.0.1" },
    urls: { local: "http://this.test" },
    config: { current: { ...parseConfig(CONFIG, "config.yaml"), variables: {} } },
    health: {},
    demo: {},
    hooks: { created: [], ended: [], continued: [] },
    drivers: { workflow: driveWorkflow },
    workflows,
    repoRightsOf: (user, sources) => loadRepoRights(sources, user),
  };
  stopWorker = await startWorker(services);
});
afterAll(async () => {
  await stopWorker?.();
  await closeDatabase(services);
  await postgres.stop();
});

async function create(workflow, data = {}) {
  const id = newId("run");
  workflows.set(id, workflow);
  await services.db.thread.create({ data: { id } });
  const fixed = {
    kind: workflow ? "workflow" : "hosted",
    surface: "cli",
    request: "",
    agent: "general",
    harness: "pi",
    harnessScope: "defaults",
    model: "local/first",
    mode: "default",
  };
  await services.db.run.create({
    data: {
      id,
      threadId: id,
      history: id,
      requesterId: services.actor.id,
      preset: { base: id, identity: "none", instructions: "" },
      ...fixed,
      ...data,
    },
  });
  return id;
}

async function launch(workflow, data) {
  const id = await create(workflow, data);
  await transaction(services, (tx) => enqueue(services, tx, id));
  return id;
}

const ended = (id) => until(() => services.db.run.findFirst({ where: { id, endedAt: { not: null } } }));
const childOf = (parentId) => services.db.run.findFirst({ where: { parentId } });

/** Starts one child, and ends as that does. */
const parentOf =
  (child) =>
  async (_, { id }) => {
    const run = await childOf(id);
    if (!run) await launch(child, { parentId: id });
    return run?.status === "succeeded" ? { status: "succeeded", reply: run.reply } : undefined;
  };

test("parents that wait hold no place, even on a node with room for one run", async () => {
  const ids = await Promise.all(
    [1, 2, 3].map(() => launch(parentOf(async () => ({ status: "succeeded", reply: "Child." })))),
  );
  for (const id of ids) expect(await ended(id)).toMatchObject({ status: "succeeded", reply: "Child." });
});

test("a parent that waits in its place lends it to its child", async () => {
  const id = await launch(async (_, run) => {
    const child =
      (await childOf(run.id))?.id ?? (await launch(async () => ({ status: "succeeded" }), { parentId: run.id }));
    return { status: (await ended(child)).status };
  });
  expect((await ended(id)).status).toBe("succeeded");
});

test.each(["soft", "hard"])("a %s stop ends a parked parent and its child", async (mode) => {
  const id = await launch(parentOf(async () => undefined));
  const child = await until(async () => [await childOf(id)].find((run) => run?.status === "running"));
  await stopRun.run(services, { id, mode });
  expect([(await ended(id)).status, (await ended(child.id)).status]).toEqual(["stopped", "stopped"]);
});

test("a message wakes a parked workflow", async () => {
  const id = await launch(async (_, { lastSeq }) => (lastSeq > 0 ? { status: "succeeded" } : undefined));
  await until(() => services.db.run.findFirst({ where: { id, status: "running" } }));
  await transaction(services, (tx) => steer(services, tx, id, { text: "Go." }));
  expect((await ended(id)).status).toBe("succeeded");
});

test("a workflow's fault fails its run and stops its child", async () => {
  const id = await launch(async (_, run) => {
    await launch(async () => undefined, { parentId: run.id });
    throw new AppError("invalid", "No such branch.");
  });
  expect(await ended(id)).toMatchObject({ status: "failed", error: "No such branch." });
  expect((await ended((await childOf(id)).id)).status).toBe("stopped");
});

test("any other error gets three tries, and its details stay in the log", async () => {
  let tries = 0;
  const id = await launch(async () => Promise.reject(new Error(`expected by the test, ${++tries}`)));
  expect(await ended(id)).toMatchObject({ status: "failed", error: expect.stringContaining("Something went wrong") });
  expect(tries).toBe(3);
});

test("a server takes the run of a lone command that has died", async () => {
  const id = await create(async () => ({ status: "succeeded" }), { aloneUntil: new Date() });
  expect((await ended(id)).status).toBe("succeeded");
});

const LOST = { type: "note", text: SERVER_LOST, cause: "server_lost" };
const lost = (times) => Array(times).fill(LOST);
const result = (more) => ({ type: "tool_result", step: "s", callId: "c", tool: "bash", output: "", ...more });

test("a claim tells a node that died from one that gave the run back", async () => {
  const id = await create();
  expect((await claim(services, id)).wasHeld).toBe(false);
  const second = await claim(services, id);
  expect(second.wasHeld).toBe(true);
  await releaseClaim(services, second);
  expect((await claim(services, id)).wasHeld).toBe(false);
});

test("a run fails when its server dies a sixth time, with no call finished in between", async () => {
  const id = await create(undefined, { node: "http://dead.test" });
  await append(services, id, { events: [...lost(3), result({ interrupted: true }), ...lost(2)] });
  await transaction(services, (tx) => enqueue(services, tx, id));
  expect(await ended(id)).toMatchObject({ status: "failed", error: expect.stringContaining("server stopped 6 times") });
});

test("so does a workflow, which is not blamed for being parked or for being woken on two nodes at once", async () => {
  const id = await create(async () => undefined);
  await append(services, id, { events: lost(5) });
  const look = async (mayOverlap) => {
    await workOnRun(services, id, new AbortController().signal, mayOverlap);
    return (await services.db.run.findUnique({ where: { id } })).status;
  };
  expect([await look(), await look()]).toEqual(["running", "running"]);
  await claim(services, id);
  expect(await look(true)).toBe("running");
  await claim(services, id);
  expect(await look()).toBe("failed");
});

test.each([
  ["is resumed as a suspect", lost(4), {}, "running"],
  ["is resumed if it has finished a call", [...lost(5), result()], {}, "running"],
  ["is not blamed while it waits for a person", lost(5), { status: "waiting" }, "waiting"],
  ["fails at the twentieth, whatever it has done", [...lost(19), result()], {}, "failed"],
])("after several lost servers, a run %s", async (_, events, data, status) => {
  const id = await create(undefined, data);
  await append(services, id, { events });
  const resumed = await afterServerLoss(services, await claim(services, id), new AbortController().signal);
  const run = await services.db.run.findUnique({ where: { id } });
  expect([run.status, resumed?.attempt]).toEqual([status, status === "failed" ? undefined : run.attempt]);
});

test("a follow-up to a live run is refused another mode, and is told what else it cannot change", async () => {
  const thread = await create();
  await expect(submit(services, { thread, text: "Go ahead.", mode: "auto" })).rejects.toThrow("runs mode");
  await expect(submit(services, { thread, text: "Typo.", model: "other/model" })).rejects.toThrow("not a provider");
  await submit(services, { thread, text: "More.", mode: "default", model: "local/second" });
  expect(await readEvents(services.db, thread)).toMatchObject([
    { text: "More." },
    { type: "note", text: expect.stringContaining("keeps its own model") },
  ]);
});

test("a follow-up is traced to the run that it moves to", async () => {
  const id = await create();
  const request = await submit(services, { thread: id, text: "First." });
  const { run, messageId } = await submit(services, { thread: id, text: "Late." });
  expect(await findSuccessorOf(services.db, run, messageId)).toBeUndefined();
  await finish(services, run, { status: "failed", error: "No." });
  const next = await services.db.run.findFirst({ where: { threadId: id, id: { not: id } } });
  expect(await findSuccessorOf(services.db, run, messageId)).toBe(next.id);
  expect(await findSuccessorOf(services.db, next, messageId)).toBeUndefined();
  expect(await findSuccessorOf(services.db, run, request.messageId)).toBeUndefined();
});

test("a call that reaches the wrong node goes to the run's, once", async () => {
  const owner = createServer(async (request, response) =>
    response.writeHead(201).end(`${request.url} ${request.headers.authorization} ${await text(request)}`),
  );
  await once(owner.listen(0, "127.0.0.1"), "listening");
  const id = await create(undefined, { attempt: 2, node: `http://127.0.0.1:${owner.address().port}` });
  const forward = (bearer, headers) =>
    forwardToRun(
      services,
      new Request("http://this.test/api/gate?a=b", {
        method: "POST",
        body: "call",
        headers: { authorization: bearer, ...headers },
      }),
      bearer,
    );

  const answer = await forward(`${id}.2.secret`);
  expect([answer.status, await answer.text()]).toEqual([201, `/api/gate?a=b ${id}.2.secret call`]);
  for (const refused of [[`${id}.1.secret`], ["nonsense"], [`${id}.2.secret`, { "x-switchboard-forwarded": "1" }]])
    await expect(forward(...refused)).rejects.toMatchObject({ code: "unauthenticated" });
  owner.close();
  owner.closeAllConnections();
  await expect(forward(`${id}.2.secret`)).rejects.toMatchObject({ code: "unavailable" });
});
