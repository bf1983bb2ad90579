// Connectors and traces share a cluster, because a trace is one more place where a connector's data must not appear.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { COLLECTOR_KEY, startCollector } from "#e2e/support/collector.ts";
import { MODEL_KEY, resultsIn } from "#e2e/support/model.ts";
import { startOAuthTracker } from "#e2e/support/oauth-tracker.ts";
import { query, startPostgres } from "#e2e/support/postgres.ts";
import { heldStep } from "#e2e/support/runs.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { WITHHELD } from "#platform/record/private.ts";

const CLIENT_SECRET = "cs-90b1e4d7aa";
const find = call("mcp__tracker__find", { id: 7 });

let postgres, world, second, collector, tracker, wiki, ann, bob;
const sql = (text, values) => query(postgres.url, text, values);
const mcpTools = ({ tools }) => tools.filter((name) => /^(mcp__|connector_)/.test(name));
const statusOf = async (user, name) => (await user.call("connectors.list")).connectors.find((c) => c.name === name);

async function play(user, input, ...steps) {
  const { text, requests } = world.model.script(...steps, "Done.");
  const run = await user.ask({ text, ...input });
  expect(run.status).toBe("succeeded");
  return { run, requests, results: resultsIn(requests.at(-1)) };
}

async function consent(user, name, service, account) {
  const back = new URL(await service.consent((await user.call("connectors.connect", { name })).link, account));
  return back.pathname + back.search;
}
const connect = async (user, name, service) => user.request(await consent(user, name, service, user.name));

beforeAll(async () => {
  [postgres, collector, tracker] = await Promise.all([startPostgres(), startCollector(), startOAuthTracker()]);
  const env = {
    DATABASE_URL: postgres.url,
    SWITCHBOARD_ENCRYPTION_KEY: "k9".repeat(20),
    WIKI_CLIENT: CLIENT_SECRET,
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: `x-api-key=${COLLECTOR_KEY}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
  };
  const permission = { mcp__wiki__page2: "deny", mcp__tracker__close: "ask" };
  // With room for one run on each node, two that overlap are on different nodes.
  world = await startWorld({ env, config: { permission, limits: { maxLiveRuns: 1 } } });
  second = await new Switchboard({ config: world.config, env: { ...env, MODEL_KEY } }).start();
  [ann, bob] = [await world.server.addUser("ann"), await world.server.addUser("bob")];
  wiki = await startOAuthTracker({
    tools: Array.from({ length: 40 }, (_, index) => `page${index}`),
    client: {
      client_id: "ours",
      client_secret: CLIENT_SECRET,
      redirect_uris: [`${world.server.url}/api/connectors/callback`],
    },
  });
});
afterAll(async () => {
  await Promise.all([second?.stop(), world?.stop()]);
  await postgres?.stop();
  for (const service of [collector, tracker, wiki]) service?.close();
});

describe("connectors", () => {
  test("only an admin adds one, and only one that people can sign in to", async () => {
    const add = (input) => world.admin.call("connectors.add", { name: "wiki", url: wiki.url, ...input });
    await expect(ann.call("connectors.add", { name: "tracker", url: tracker.url })).rejects.toThrow("Only an admin");
    await expect(add({ url: "tracker" })).rejects.toThrow("expected an https:// address");
    await expect(add({ url: `${collector.url}/mcp` })).rejects.toThrow("offers no OAuth sign-in");
    await expect(add()).rejects.toThrow(`the redirect address ${world.server.url}/api/connectors/callback`);
    await expect(add({ clientId: "ours", clientSecretEnv: "MODEL_KEY" })).rejects.toThrow("Switchboard's own");
    await add({ clientId: "ours", clientSecretEnv: "WIKI_CLIENT" });
    expect((await world.server.cli(["connectors", "add", "tracker", tracker.url])).stdout).toContain("Added tracker");
    await expect(add({ name: "Tracker", url: tracker.url })).rejects.toThrow("already a connector named tracker");
  });

  test("only the person who began a sign-in can finish it, once, on any node", async () => {
    const back = await consent(ann, "tracker", tracker, "ann");
    expect((await bob.request(back)).headers.get("location")).toContain("link=unknown");
    expect((await fetch(world.server.url + back, { redirect: "manual" })).headers.get("location")).toMatch(/login$/);
    expect(tracker.issued).toEqual([]);

    await Promise.all([ann.request(back), second.as(ann.token).request(back)]);
    expect(tracker.issued).toHaveLength(2);
    expect(await statusOf(ann, "tracker")).toMatchObject({ connected: true, problem: null, tools: 2 });
    expect(await statusOf(bob, "tracker")).toMatchObject({ connected: false });
  });

  test.each(FEATURE_HARNESSES)(
    "on %s, a run uses its requester's account, and only they read the result",
    async (channel) => {
      const { run, results } = await play(ann, { channel }, find);
      expect(results).toEqual(["Ticket 7 of ann, by [secret]"]);
      expect(await ann.events(run.id, "tool_result")).toMatchObject([{ output: results[0] }]);
      expect(await world.admin.events(run.id, "tool_result")).toMatchObject([{ output: WITHHELD }]);

      const { requests } = await play(bob, { thread: run.thread });
      expect(mcpTools(requests[0])).toEqual([]);
      expect(JSON.stringify(requests[0].body)).not.toContain("Ticket 7");
    },
  );

  test("a run that calls no connector contacts none, and one that does learns of new tools", async () => {
    tracker.tools.push("reopen");
    const before = tracker.issued.length + tracker.calls.length;
    tracker.accessTokens.clear();
    expect(mcpTools((await play(ann, {})).requests[0])).toEqual(["mcp__tracker__find", "mcp__tracker__close"]);
    expect(tracker.issued.length + tracker.calls.length).toBe(before);
    await play(ann, {}, find);
    expect(await statusOf(ann, "tracker")).toMatchObject({ tools: 3 });
  });

  test("a thread that involves a forge gets no connector", async () => {
    const { run } = await play(ann, {});
    const origin = { kind: "forge", repo: "app", number: 1 };
    await sql("UPDATE threads SET origin = $1 WHERE id = $2", [JSON.stringify(origin), run.thread]);
    expect(mcpTools((await play(ann, { thread: run.thread })).requests[0])).toEqual([]);
  });

  test("once someone else has steered a run, it cannot use the account", async () => {
    const closing = heldStep(call("mcp__tracker__close", { id: 7 }));
    const { text, requests } = world.model.script(closing.step, "Done.");
    const run = await ann.call("ask", { text, channel: "pi" });
    await closing.reached;
    await world.admin.call("ask", { thread: run.thread, text: "Close them all" });
    closing.open();
    const approval = await until(async () => (await ann.call("approvals.list")).approvals[0]);
    expect(approval.input).toEqual({ id: 7 });
    expect((await world.admin.call("approvals.list")).approvals).toEqual([expect.objectContaining({ input: {} })]);
    await ann.call("approvals.approve", { id: approval.id });
    await ann.ended(run.id);
    expect(resultsIn(requests.at(-1))[0]).toContain("has written to this run, so it may not use ann's tracker account");
    expect(tracker.calls).not.toContain("ann close");
  });

  test("runs on two nodes refresh a rejected token once", async () => {
    tracker.accessTokens.clear();
    Object.assign(tracker, { refreshes: 0, rejections: 0, beforeRefresh: () => until(() => tracker.rejections >= 2) });
    const plays = await Promise.all([ann, second.as(ann.token)].map((user) => play(user, {}, find)));
    expect(plays.flatMap(({ results }) => results)).toEqual(Array(2).fill("Ticket 7 of ann, by [secret]"));
    expect(tracker.refreshes).toBe(1);
    const ids = plays.map(({ run }) => run.id);
    expect(await sql('SELECT DISTINCT "lastNode" FROM runs WHERE id = ANY($1)', [ids])).toHaveLength(2);
  });

  test("an outage keeps the account, and a revoked grant asks for a new sign-in", async () => {
    tracker.accessTokens.clear();
    tracker.isDown = true;
    expect((await play(ann, {}, find)).results[0]).toContain("Down for repairs");
    expect(await statusOf(ann, "tracker")).toMatchObject({ connected: true });

    tracker.isDown = false;
    tracker.refreshTokens.clear();
    expect((await play(ann, {}, find)).results[0]).toMatch(/connect their tracker account again.*settings\/connectors/);
    expect(await statusOf(ann, "tracker")).toMatchObject({ connected: false, problem: expect.stringMatching(/again/) });
  });

  test("a token that is about to expire is refreshed before it is sent", async () => {
    tracker.expiresIn = 0.001;
    await connect(ann, "tracker", tracker);
    Object.assign(tracker, { expiresIn: 3600, refreshes: 0, rejections: 0, beforeRefresh() {} });
    expect((await play(ann, {}, find)).results).toEqual(["Ticket 7 of ann, by [secret]"]);
    expect(tracker).toMatchObject({ refreshes: 1, rejections: 0 });
  });

  test.each(FEATURE_HARNESSES)(
    "on %s, many tools are searched for, and rules still match their names",
    async (channel) => {
      await connect(bob, "wiki", wiki);
      const use = (tool) => call("connector_call", { tool, input: { id: 3 } });
      const steps = [
        call("connector_search", { query: "page31" }),
        ...["page31", "page2"].map((n) => use(`mcp__wiki__${n}`)),
      ];
      const { run, requests, results } = await play(bob, { channel }, ...steps, use("mcp__tracker__find"));
      expect(mcpTools(requests[0]).toSorted()).toEqual(["connector_call", "connector_search"]);
      expect(results).toEqual([
        expect.stringMatching(/"name":"mcp__wiki__page31".*"required":\["id"\]/),
        "Ticket 3 of bob, by [secret]",
        expect.stringContaining("denies mcp__wiki__page2"),
        expect.stringContaining("mcp__tracker__find is not a tool"),
      ]);
      expect((await bob.events(run.id, "tool_call"))[1]).toMatchObject({ tool: "mcp__wiki__page31", input: { id: 3 } });
    },
  );

  test("no token is in a backup, a log, a model's request or the sandbox's environment", async () => {
    const { requests } = await play(ann, { repo: "app", agent: "coding" }, find, bash("env"));
    const file = join(world.server.folder, "backup");
    await world.admin.call("backup.export", { file });
    const backup = gunzipSync(readFileSync(file)).toString();
    expect(backup).toContain("connector_accounts");
    const seen = [backup, world.server.output, second.output, JSON.stringify(requests.map(({ body }) => body))].join();
    for (const secret of [...tracker.issued, ...wiki.issued, CLIENT_SECRET, "k9".repeat(20)])
      expect(seen.includes(secret)).toBe(false);
  });

  test("disconnecting and removing revoke the tokens, and every change is audited", async () => {
    const before = wiki.refreshTokens.size;
    expect(await bob.call("connectors.disconnect", { name: "wiki" })).toEqual({ name: "wiki", revoked: true });
    expect(wiki.refreshTokens.size).toBe(before - 1);
    await expect(bob.call("connectors.remove", { name: "wiki" })).rejects.toThrow("Only an admin");
    await connect(bob, "wiki", wiki);
    await world.admin.call("connectors.remove", { name: "wiki" });
    expect(wiki.refreshTokens.size).toBe(before - 1);
    expect(await sql('SELECT "connectorName" FROM connector_accounts')).toEqual([{ connectorName: "tracker" }]);
    const rows = await sql("SELECT DISTINCT action FROM audit WHERE action LIKE 'connectors.%' ORDER BY 1");
    expect(rows.map(({ action }) => action.slice(11))).toEqual(["add", "connect", "disconnect", "expire", "remove"]);
  });
});

describe("traces", () => {
  async function traceOf({ id }) {
    const root = await until(() => collector.spans.find(({ attributes }) => attributes["switchboard.run.id"] === id));
    return collector.spans.filter(({ traceId }) => traceId === root.traceId);
  }
  const steps = [bash("echo plum$((6*7))"), find];
  const input = { repo: "app", agent: "coding" };

  test("a run is one trace, with its model and tool calls and none of their text", async () => {
    const { run } = await play(ann, input, ...steps);
    const spans = await traceOf(run);
    expect(spans.map(({ name }) => name)).toEqual([
      "invoke_agent coding",
      ...Array(3).fill("chat m"),
      "execute_tool bash",
      "execute_tool mcp__tracker__find",
    ]);
    const [root, chat] = spans;
    expect(spans.slice(1).map(({ parentSpanId }) => parentSpanId)).toEqual(Array(5).fill(root.spanId));
    expect(root.attributes).toMatchObject({ "gen_ai.conversation.id": run.thread, "gen_ai.agent.name": "coding" });
    expect(chat).toMatchObject({
      kind: 3,
      attributes: { "gen_ai.request.model": "m", "gen_ai.operation.name": "chat" },
    });
    expect(Number(chat.attributes["gen_ai.usage.output_tokens"])).toBeGreaterThan(0);
    expect(JSON.stringify(collector.bodies)).not.toMatch(/plum|script-\d|Done\.|Ticket/);
  });

  test("an admin can include prompts and outputs, but not private ones, and a refused export is sent again", async () => {
    await expect(ann.call("traces.set", { content: true })).rejects.toThrow("Only an admin");
    expect((await world.server.cli(["traces", "set", "--content", "true"])).stdout).toContain("are included");
    collector.refuseNext = true;
    const spans = await traceOf((await play(ann, input, ...steps)).run);
    expect(JSON.parse(spans[0].attributes["gen_ai.output.messages"])).toMatchObject([
      { parts: [{ content: "Done." }] },
    ]);
    expect(spans.slice(-2).map(({ attributes }) => attributes["gen_ai.tool.call.result"].trim())).toEqual([
      "plum42",
      WITHHELD,
    ]);
    expect(await sql("SELECT detail FROM audit WHERE action = 'traces.set'")).toEqual([{ detail: { content: true } }]);
  });
});
