import { beforeEach, expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { spentToday } from "../allowance.ts";
import { requireRoomForRun } from "../run-limit.ts";
import { unparkOverdue } from "./park.ts";
import { replyToWait } from "./reply.ts";

const run = (id, requesterId, fields) => ({
  ...{ id, requesterId, threadId: "t", history: "t", surface: "cli", request: "", preset: {} },
  ...{ agent: "general", harness: "pi", harnessScope: "user", model: "p/m", mode: "default", ...fields },
});
let db;

beforeEach(async () => {
  db = await emptyDatabase();
  await db.user.createMany({ data: ["ann", "bob", "cat"].map((name) => ({ id: name, name })) });
  await db.thread.create({ data: { id: "t" } });
});

test("a person may have 200 runs queued or running, waiting ones aside", async () => {
  const some = (status, length) => Array.from({ length }, (_, n) => run(`${status}${n}`, "ann", { status }));
  await db.run.createMany({ data: [...some("queued", 150), ...some("running", 49), ...some("waiting", 300)] });
  await db.run.create({ data: run("parent", "ann", { status: "running" }) });
  await db.run.create({ data: run("child", "ann", { status: "waiting", parentId: "parent" }) });
  const ask = (id) => db.$transaction((tx) => requireRoomForRun(tx, { id, name: id }));
  await ask("ann");
  await db.run.create({ data: run("last", "ann") });
  await expect(ask("ann")).rejects.toMatchObject({ code: "rate_limited" });
  await ask("bob");
});

test("a run's waits and its child's, even ones that overlap, are not part of the day's minutes", async () => {
  // Tomorrow, so that the test gives the same result on either side of midnight.
  const at = (minutes) => new Date(Math.ceil(Date.now() / 86_400_000) * 86_400_000 + minutes * 60_000);
  const [start, ...times] = [0, 10, 40, 30, 50, 60].map(at);
  await db.run.create({ data: run("waited", "bob", { modelCalls: 1, startedAt: start, endedAt: times[4] }) });
  const wait = (id, createdAt, decidedAt) => ({
    ...{ id, runId: "waited", step: "s", callId: id, tool: "bash", input: {}, rule: "", reason: "" },
    ...{ status: "allowed", createdAt, decidedAt, expiresAt: decidedAt },
  });
  await db.run.create({ data: run("helper", "bob", { parentId: "waited" }) });
  const ofChild = { ...wait("c", times[3], at(55)), runId: "helper" };
  await db.approval.createMany({ data: [wait("a", times[0], times[1]), wait("b", times[2], times[3]), ofChild] });
  const sql = { query: (text, values) => db.$queryRawUnsafe(text, ...values) };
  const { minutes } = await spentToday({ sql, config: { current: { limits: { daily: {} } } } }, "bob");
  expect(minutes).toBe(15);
});

test("a parked run is queued once when its time is up, and not before", async () => {
  const parked = (id, ms) => run(id, "cat", { status: "waiting", parkedUntil: new Date(Date.now() + ms) });
  await db.run.createMany({ data: [parked("overdue", -1000), parked("patient", 3_600_000)] });
  const queued = [];
  const services = { db, bus: { publish() {} }, queue: { send: (_name, { runId }) => queued.push(runId) } };
  await unparkOverdue(services);
  await unparkOverdue(services);
  expect(queued).toEqual(["overdue"]);
});

test("a message is not taken as the answer of a run that is stopping", async () => {
  const stopping = await db.run.create({ data: run("stopping", "ann", { status: "waiting", stop: "hard" }) });
  const question = { id: "q", kind: "question", runId: "stopping", step: "s", callId: "1", tool: "ask_user" };
  const expiresAt = new Date(Date.now() + 3_600_000);
  await db.approval.create({ data: { ...question, input: {}, rule: "", reason: "", expiresAt } });
  expect(await db.$transaction((tx) => replyToWait({ actor: { name: "ann" } }, tx, stopping, "Red"))).toBe(false);
});
