// Budgets and deletion share a cluster, because deleting must leave every total as it was.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { avoidMidnight, heldStep, startScript } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { COMMENT_QUEUE } from "#platform/db/jobs.ts";

let cluster;
let admin;

beforeAll(async () => {
  cluster = await startCluster(({ model }) => ({
    defaults: { model: "metered/m" },
    providers: {
      metered: {
        wire: "openai-chat",
        baseUrl: model.url,
        apiKeyEnv: "MODEL_KEY",
        models: { m: { price: { input: 0, output: 10_000 } } },
      },
    },
    groups: { platform: ["gil", "gus"] },
    budgets: { people: { rich: { monthUsd: 400 } }, channels: { "#Support": { monthUsd: 1 } } },
    limits: { maxLiveRuns: 2, daily: { maxUsd: 50 } },
  }));
  ({ admin } = cluster);
  await avoidMidnight();
});
afterAll(() => cluster?.stop());

const dollar = (response = { text: "Done." }) => ({ ...response, usage: { input: 0, output: 100 } });
const standing = async (label, api = admin) =>
  (await api.call("budgets.list")).standings.find((entry) => entry.label === label);
const play = async (api, input, ...steps) => api.ended((await startScript(cluster, api, input, ...steps)).id);
const auditOf = async (action) => (await admin.call("audit.list", { action })).entries;

/** Returns the tables that hold this text anywhere, the queue's included. */
async function tablesWith(text) {
  const tables = await cluster.sql(`SELECT format('%I.%I', schemaname, tablename)::regclass::text AS name
    FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`);
  const each = tables.map(({ name }) => `SELECT '${name}' AS name FROM ${name} t WHERE t::text LIKE $1`);
  return (await cluster.sql(each.join(" UNION "), [`%${text}%`])).map(({ name }) => name).sort();
}

/** Stores a GitHub comment as the queue does. It is not due until tomorrow, so no worker takes it. */
async function queueComment(state, key, body) {
  await cluster.sql(`SELECT pgboss.create_queue($1, '{"policy": "standard"}')`, [COMMENT_QUEUE]);
  await cluster.sql(
    "INSERT INTO pgboss.job (name, state, data, start_after) VALUES ($1, $2, $3, now() + interval '1 day')",
    [COMMENT_QUEUE, state, JSON.stringify({ repo: "app", number: 1, key, body })],
  );
}

async function totals() {
  const csv = await (await admin.request("/api/dashboard/costs")).text();
  const metrics = await (await admin.request("/metrics")).text();
  return {
    budget: await standing("The deployment"),
    costs: csv.split("\r\n").map((line) => line.split(",")[14]),
    metrics: metrics
      .split("\n")
      .filter((line) => /cost_dollars|_tokens/.test(line))
      .sort(),
  };
}

test("a new installation may spend $500 a month", async () => {
  expect(await standing("The deployment")).toMatchObject({ monthUsd: 500, leftUsd: 500, state: "ok" });
});

test("parallel runs on two nodes pass a group's budget by at most one model call each", async () => {
  const people = [await cluster.server.addUser("gil"), await cluster.server.addUser("gus")];
  expect((await cluster.nodes[1].cli(["budgets", "set", "group:platform", "$10"])).stdout).toContain("$10 a month");
  const looping = (request) =>
    dollar({ calls: [{ tool: "web_fetch", input: { url: `not a url ${request.messages.length}` } }] });
  const firstSteps = [0, 1, 2, 3].map(() => heldStep(looping({ messages: [] })));
  const runs = [];
  for (const [index, { step, reached }] of firstSteps.entries()) {
    runs.push(await startScript(cluster, people[index % 2], {}, step, ...Array(20).fill(looping)));
    await reached;
  }
  expect(await cluster.sql("SELECT DISTINCT node FROM runs WHERE status = 'running'")).toHaveLength(2);
  for (const { open } of firstSteps) open();

  for (const { id } of runs)
    expect(await admin.ended(id)).toMatchObject({ status: "stopped", reply: expect.stringContaining("$0 is left") });
  const calls = runs.flatMap(({ requests }) => requests).length;
  expect(calls).toBeGreaterThanOrEqual(10);
  expect(calls).toBeLessThan(10 + runs.length);
  expect(await standing("The group platform")).toMatchObject({ spentUsd: calls, leftUsd: 0, state: "spent" });
  const started = await cluster.sql("SELECT FROM events WHERE type = 'model_call_started'");
  expect(started).toHaveLength(calls);
  await expect(people[0].call("ask", { text: "More" })).rejects.toMatchObject({
    status: 429,
    code: "rate_limited",
    message: expect.stringContaining(`The group platform has spent $${calls} of a monthly budget of $10`),
  });
});

test("runs with parallel subagents pass a budget by at most one model call each", async () => {
  const sam = await cluster.server.addUser("sam");
  await admin.call("budgets.set", { budget: "person:sam", monthUsd: 3.5 });
  const children = [];
  function fanOut() {
    const scripts = [0, 1, 2, 3].map(() => cluster.model.script(dollar()));
    children.push(...scripts);
    const calls = scripts.map(({ text }) => ({
      tool: "subagent",
      input: { agent: "general", description: "Look", prompt: text },
    }));
    return heldStep(dollar({ calls }));
  }
  const firstSteps = [fanOut(), fanOut()];
  const runs = [];
  for (const { step, reached } of firstSteps) {
    runs.push(await startScript(cluster, sam, { channel: "opencode", repo: "app" }, step, dollar()));
    await reached;
  }
  for (const { open } of firstSteps) open();
  for (const { id } of runs)
    expect(await admin.ended(id)).toMatchObject({ status: "stopped", reply: expect.stringContaining("$0 is left") });
  const { spentUsd, reservedUsd } = await standing("sam");
  // The stop can cut a call short before it reports its usage, so the calls are counted at the provider.
  const sent = runs.length + children.flatMap(({ requests }) => requests).length;
  expect([4, 5]).toContain(sent);
  const recorded = (await Promise.all(runs.map(({ id }) => admin.events(id, "model_call")))).flat();
  expect(recorded.length).toBeGreaterThanOrEqual(sent);
  expect(spentUsd).toBeGreaterThanOrEqual(Math.max(4, recorded.filter(({ costUsd }) => costUsd === 1).length));
  expect(spentUsd).toBeLessThanOrEqual(sent);
  expect(reservedUsd).toBe(0);
});

test("a person's budget warns from 80%, then refuses, and their own entry replaces eachPerson", async () => {
  const [pat, rich] = [await cluster.server.addUser("pat"), await cluster.server.addUser("rich")];
  await admin.call("budgets.set", { budget: "eachperson", monthUsd: "1.25" });
  expect((await play(pat, {}, dollar())).warnings).toEqual([]);
  expect((await play(pat, {}, dollar())).warnings).toEqual([expect.stringContaining("pat has spent at least 80%")]);
  await expect(pat.call("ask", { text: "More" })).rejects.toMatchObject({ code: "rate_limited" });
  expect(await standing("rich", rich)).toMatchObject({ monthUsd: 400 });
  expect(await standing("pat", rich)).toBeUndefined();
  await expect(pat.call("budgets.set", { budget: "person:pat", monthUsd: 9 })).rejects.toMatchObject({ status: 403 });

  await admin.call("budgets.unset", { budget: "eachPerson" });
  expect((await play(pat, {}, dollar())).status).toBe("succeeded");
  expect((await auditOf("budgets")).slice(0, 2)).toMatchObject([
    { action: "budgets.unset", detail: { budget: "eachPerson", was: 1.25 } },
    { action: "budgets.set", detail: { budget: "eachPerson", monthUsd: 1.25 } },
  ]);
});

test("a channel's budget holds only there, and the later of a command and the file wins", async () => {
  await play(admin, { channel: "support" }, dollar());
  await expect(admin.call("ask", { text: "More", channel: "support" })).rejects.toThrow("#support has spent $1");
  expect((await play(admin, {}, dollar())).status).toBe("succeeded");
  await admin.call("budgets.set", { budget: "channel:#support", monthUsd: "none" });
  expect(await standing("#support")).toBeUndefined();
  cluster.server.writeConfig({ ...cluster.config, budgets: { channels: { support: { monthUsd: 3 } } } });
  await admin.call("config.reload");
  expect(await standing("#support")).toMatchObject({ leftUsd: 2 });
});

test.each([
  ["person:nobody", 5, "there is no user named nobody"],
  ["group:platfrom", 5, "platform"],
  ["channel:nowhere", 5, "there is no channel nowhere"],
  ["everyone", 5, "expected deployment, eachPerson"],
  ["deployment", "1,5", "expected"],
  ["deployment", -1, "above 0"],
])("the budget %s of %s is refused", async (budget, monthUsd, message) => {
  await expect(admin.call("budgets.set", { budget, monthUsd })).rejects.toThrow(message);
});

test("deleting a thread removes its text and its files on another node, and changes no total", async () => {
  const [dee, other] = [await cluster.server.addUser("dee"), await cluster.server.addUser("other")];
  const last = heldStep(dollar({ text: "It is marmalade." }));
  const input = { repo: "app", agent: "coding", thread: "diary", channel: "pi" };
  const { id } = await startScript(cluster, dee, input, dollar(bash("echo marmalade > notes")), last.step);
  await last.reached;
  const [owner, elsewhere] = await cluster.nodesOf(id);
  await expect(dee.call("threads.delete", { id: "diary" })).rejects.toThrow("has a live run");
  last.open();
  await dee.ended(id);
  const folder = join(owner.home, "workspaces/diary");
  expect(existsSync(folder)).toBe(true);
  await expect(other.call("threads.delete", { id: "diary" })).rejects.toMatchObject({ status: 403 });

  await queueComment("completed", `${id}:reply`, "It is marmalade.");
  const before = await totals();
  await elsewhere.as(dee.token).call("threads.delete", { id: "diary" });
  await until(() => !existsSync(folder));
  expect(await tablesWith("marmalade")).toEqual([]);
  expect(await tablesWith("diary")).toEqual(["audit"]);
  expect(await totals()).toEqual(before);
  for (const api of [dee, admin]) await expect(api.call("runs.get", { id })).rejects.toMatchObject({ status: 404 });
  await expect(dee.call("threads.delete", { id: "diary" })).rejects.toMatchObject({ status: 404 });
  expect(await auditOf("threads.delete")).toMatchObject([{ actor: "dee", detail: { threads: ["diary"], runs: [id] } }]);
});

test("deleting a thread does not give a person their daily limit back", async () => {
  const spender = await cluster.server.addUser("spender");
  const { thread } = await play(spender, {}, { text: "Done.", usage: { input: 0, output: 5000 } });
  expect((await cluster.server.cli(["threads", "delete", thread])).stdout).toContain("Deleted");
  await expect(spender.call("ask", { text: "More" })).rejects.toThrow("daily limit");
});

test("erasing a person leaves only their name in the audit log, even on a node that was down", async () => {
  const erin = await cluster.server.addUser("erin");
  await erin.call("memory.add", { text: "I keep quinces", category: "fact" });
  await erin.call("config.set", { scope: "me", instructions: "Mention quinces" });
  await erin.call("schedules.add", { cron: "0 0 1 1 *", text: "Count the quinces" });
  const own = await play(erin, { repo: "app", agent: "coding" }, dollar(bash("echo quinces > notes")), dollar());
  const shared = await play(erin, { channel: "pi" }, dollar({ text: "Quinces, or quinces." }));
  await play(admin, { thread: shared.thread }, dollar());
  const [{ id: userId }] = await cluster.sql("SELECT id FROM users WHERE name = 'erin'");
  await cluster.sql("INSERT INTO connectors (name, url, issuer) VALUES ('tracker', '', '')");
  await cluster.sql(`INSERT INTO connector_accounts ("userId", "connectorName") VALUES ($1, 'tracker')`, [userId]);
  await admin.call("groups.set", { name: "orchard", members: ["erin"] });
  await queueComment("retry", `${own.id}:reply`, "Quinces, or quinces.");
  await queueComment("completed", "comment:1", "erin has reached the daily limit.");
  await queueComment("retry", "run_other:reply", "Medlars, or medlars.");
  expect(await tablesWith(userId)).toContain("pgboss.job");

  const folderOn = (node) => join(node.home, "workspaces", own.thread);
  const [down, up] = existsSync(folderOn(cluster.nodes[0])) ? cluster.nodes : cluster.nodes.toReversed();
  const before = await totals();
  await expect(erin.call("users.erase", { name: "erin" })).rejects.toMatchObject({ status: 403 });
  await expect(admin.call("users.erase", { name: "erin" })).rejects.toThrow("disable erin first");
  await admin.call("users.disable", { name: "erin" });
  await expect(admin.call("users.erase", { name: "erin" })).rejects.toThrow("--shared delete");

  await down.stop();
  expect((await up.cli(["users", "erase", "erin", "--shared", "delete"])).stdout).toContain("Threads deleted: 2");
  expect(existsSync(folderOn(down))).toBe(true);
  await down.start();
  expect(existsSync(folderOn(down))).toBe(false);
  expect(await tablesWith("quinces")).toEqual([]);
  expect(await tablesWith(userId)).toEqual([]);
  expect(await tablesWith("medlars")).toContain("pgboss.job");
  expect(await tablesWith("erin")).toEqual(["audit"]);
  expect(await totals()).toEqual(before);
  expect(await auditOf("users.erase")).toMatchObject([{ actor: "admin", detail: { name: "erin" } }]);
});

test("every table that refers to a user gives up its rows when the user is erased", async () => {
  const kept = await cluster.sql(
    "SELECT conrelid::regclass::text AS name FROM pg_constraint WHERE confrelid = 'users'::regclass AND confdeltype <> 'c'",
  );
  expect(kept).toEqual([{ name: "runs" }]);
});
