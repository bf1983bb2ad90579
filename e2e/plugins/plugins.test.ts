// biome-ignore-all lint/suspicious/noTemplateCurlyInString: plugins' own placeholders

import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { commit, createRepo, git, SAMPLE_FILES, scratchFolder, skill, writeFiles } from "#e2e/support/files.ts";
import { STDIO_SERVER, startTracker } from "#e2e/support/mcp-servers.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { avoidMidnight } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

const TOKEN = "trk-51d0c7a9e3";
const ofType = (events, type) => events.filter((event) => event.type === type);

let world;
let tracker;

beforeAll(async () => {
  tracker = await startTracker(TOKEN);
  const team = scratchFolder("plugin");
  writeFiles(team, {
    ".claude-plugin/plugin.json": '{ "name": "team", "version": "1.2.0" }',
    "skills/release/SKILL.md": skill("release", "Read steps.md first."),
    "skills/release/steps.md": "Tag it.\n",
    "agents/auditor.md":
      "---\ndescription: Audits code\nmodel: opus\npermissionMode: bypassPermissions\n---\nYou audit.",
    "skills/pdf-tools/SKILL.md": skill("Working with PDFs", "Use qpdf."),
    "skills/ship-it/SKILL.md": skill("deploy", "Never shown."),
    "agents/review/sec.md": "---\nname: Security Reviewer\ndescription: Reviews\n---\nYou review.",
    "commands/fix.md": "Mend ticket $1, as in: $ARGUMENTS",
    "probe.mjs": STDIO_SERVER,
    ".env": "LOCAL=1",
    ".mcp.json": JSON.stringify({
      mcpServers: {
        tracker: { type: "http", url: tracker.url, headers: { Authorization: "Bearer ${TRACKER_CODE}" } },
        probe: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/probe.mjs"], env: { LEVEL: "${LEVEL:-low}" } },
      },
    }),
  });
  const remote = createRepo({
    "p/.claude-plugin/plugin.json": '{ "name": "pinned" }',
    "p/skills/style/SKILL.md": skill("style", "As pinned."),
    "p/hooks/hooks.json": "{}",
    "p/.mcp.json": JSON.stringify({ locked: { url: tracker.url } }),
  });
  const pin = git(remote, "rev-parse", "HEAD");
  commit(remote, { "p/skills/style/SKILL.md": skill("style", "Moved on.") });

  world = await startWorld({
    files: { ...SAMPLE_FILES, ".claude/skills/house/SKILL.md": skill("house", "The house way.") },
    env: { TRACKER_CODE: TOKEN },
    config: {
      permission: { skill: { deploy: "deny" }, mcp__tracker__close: "deny", bash: { "touch *": "ask" } },
      plugins: [
        { path: team, mcpEnv: ["TRACKER_CODE"] },
        { git: `file://${remote}`, commit: pin, path: "p", only: ["skills", "mcp"], agents: ["explore"] },
      ],
    },
  });
});
afterAll(async () => {
  await world?.stop();
  tracker?.close();
});

describe.each(FEATURE_HARNESSES)("on %s", (channel) => {
  const on = { channel, repo: "app" };

  test("a skill or a subagent answers to each of its names, and so do the rules for it", async () => {
    const skills = ["team:release", "pdf-tools", "team:pdf-tools", "Working with PDFs", "team:ship-it"];
    const agents = ["team:auditor", "sec", "team:review:sec", "Security Reviewer"];
    const prompt = world.model.script("Reviewed.").text;
    const { requests } = await world.play(
      on,
      { calls: skills.map((name) => ({ tool: "skill", input: { name } })) },
      { calls: agents.map((agent) => ({ tool: "plugin_agent", input: { agent, prompt } })) },
      "Done.",
    );
    const expected = ["steps.md", "qpdf", "qpdf", "qpdf", "denies `deploy`", ...agents.map(() => "Reviewed.")];
    expect(resultsIn(requests.at(-1))).toEqual(expected.map((words) => expect.stringContaining(words)));
  });

  test("skills are listed, loaded and read-only, and nothing lands in the workspace", async () => {
    const { requests } = await world.play(
      on,
      call("skill", { name: "release" }),
      call("skill", { name: "house" }),
      call("read", { path: "/opt/plugins/team/skills/release/steps.md" }),
      bash("git status -s --ignored; cd /opt/plugins; ls; ls -A team; echo x > team/x"),
      "Done.",
    );
    expect(requests[0].system).toContain("- release: All about release (/opt/plugins/team/skills/release/SKILL.md)");
    expect(requests[0].system).not.toContain("All about style");
    expect(resultsIn(requests.at(-1))).toEqual([
      expect.stringContaining("Read steps.md first."),
      expect.stringContaining("The house way."),
      expect.stringContaining("Tag it."),
      expect.stringMatching(/^team\nagents\ncommands\nprobe.mjs\nskills\n.*Read-only/),
    ]);
  });

  test("MCP tools pass the gate: HTTP ones keep their token, and stdio ones run in the sandbox", async () => {
    const { requests, events } = await world.play(
      on,
      ...["find", "close"].map((verb) => call(`mcp__tracker__${verb}`, { id: 7 })),
      ...["where", "quit", "where"].map((name) => call(`mcp__probe__${name}`, {})),
      "Done.",
    );
    expect(resultsIn(requests.at(-1))).toEqual([
      "Ticket 7, for [secret]",
      expect.stringContaining("denies mcp__tracker__close"),
      "/workspace,low,",
      expect.stringContaining("exited with code 3"),
      "/workspace,low,",
    ]);
    expect(tracker.calls).not.toContain("close");
    expect(JSON.stringify([events, requests.map(({ body }) => body)])).not.toContain(TOKEN);
  });

  test("a call to an HTTP server has no checkpoint, and is not later taken for lost work", async () => {
    const { run, events } = await world.play(on, call("mcp__tracker__find", { id: 7 }), "Done.");
    await world.play({ thread: run.thread }, bash("ls"), "Done.");
    const { seq, changesNoFiles } = events.find(({ type }) => type === "tool_call");
    expect(changesNoFiles).toBe(true);
    expect(await world.admin.call("runs.diff", { id: run.id, step: seq })).toMatchObject({ diff: "" });
  });

  test("an MCP tool's image reaches the model as what its bytes are, or not at all", async () => {
    const { requests } = await world.play(on, call("mcp__tracker__chart", {}), "Done.");
    expect(JSON.stringify(requests[1].body).match(/(?<="media_type":")[\w/]+/g)).toEqual(["image/png"]);
  });

  test("a subagent works in the run's sandbox, under the run's gate", async () => {
    const steps = [
      bash("cat /tmp/note"),
      bash("git push origin HEAD:main"),
      call("write", { path: "audit.md", content: "Fine" }),
    ];
    const inner = world.model.script(...steps, "All sound.");
    const { run, requests, events } = await world.play(
      on,
      bash("echo shared > /tmp/note"),
      call("plugin_agent", { agent: "auditor", prompt: inner.text }),
      bash("cat audit.md && rm audit.md"),
      "Done.",
    );
    expect(run).toMatchObject({ status: "succeeded", reply: "Done.", usage: { modelCalls: 8 } });
    expect(JSON.stringify(requests[0].body.tools)).toContain("auditor: Audits code");
    expect(resultsIn(requests.at(-1)).slice(1)).toEqual(["All sound.", "Fine"]);
    expect(inner.requests[0].system).toContain("You audit.");
    expect(inner.requests[0].system).not.toContain("bypassPermissions");
    expect(inner.requests[0].tools).not.toContain("plugin_agent");
    expect(resultsIn(inner.requests.at(-1))[0]).toContain("shared");
    const { step, callId } = ofType(events, "tool_call")[1];
    const nested = ofType(events, "tool_call").filter(({ within }) => within);
    expect(nested).toMatchObject(
      ["allow", "refuse", "allow"].map((decision) => ({ decision, within: { step, callId } })),
    );
  });

  test("a command expands in a request, and in a message to a live run", async () => {
    const { admin, model } = world;
    const { text, requests } = model.script(bash("touch a"), "Done.");
    const run = await admin.call("ask", { channel, text: `in app: /fix 12 ${text}` });
    const approval = await until(async () => (await admin.call("approvals.list")).approvals[0]);
    await admin.call("ask", { thread: run.thread, text: '/team:fix "the other"' });
    await admin.call("approvals.approve", { id: approval.id });
    await admin.ended(run.id);
    const said = JSON.stringify(requests.at(-1).messages);
    expect(said).toContain(`Mend ticket 12, as in: 12 ${text}`);
    expect(said).toContain("Mend ticket the other");
  });
});

test("an agent with no workspace gets skills and HTTP servers, and no stdio server", async () => {
  const { requests } = await world.play({}, call("skill", { name: "release", file: "steps.md" }), "Done.");
  expect(requests[0].tools.filter((name) => name.startsWith("mcp__"))).toEqual([
    "mcp__tracker__find",
    "mcp__tracker__close",
    "mcp__tracker__chart",
  ]);
  expect(resultsIn(requests.at(-1))).toEqual(["Tag it.\n"]);
});

test("a plugin from git stays at its commit, and a server that refuses leaves a note", async () => {
  const { run, requests, events } = await world.play(
    { agent: "explore", repo: "app" },
    call("skill", { name: "style" }),
    "Done.",
  );
  expect(run.status).toBe("succeeded");
  expect(resultsIn(requests.at(-1))[0]).toContain("As pinned.");
  expect(ofType(events, "note")).toMatchObject([{ text: expect.stringMatching(/MCP server locked failed.*401/s) }]);
  expect((await world.admin.call("plugins.list")).plugins).toMatchObject([
    { name: "team", version: "1.2.0", for: null, commands: [{ name: "fix" }] },
    { name: "pinned", for: ["explore"] },
  ]);
});

test("a reload with a bad plugin is refused, and the loaded ones stand", async () => {
  const { admin, server } = world;
  const path = scratchFolder("plugin");
  writeFiles(path, { "skills/a/SKILL.md": skill("added", "New."), "hooks/hooks.json": "{}" });
  const config = parse(readFileSync(server.configFile, "utf8"));
  const count = async () => (await admin.call("plugins.list")).plugins.length;
  server.writeConfig({ ...config, plugins: [...config.plugins, { path }] });
  await expect(admin.call("config.reload")).rejects.toThrow(/keeps hooks.*Nothing was reloaded/s);
  expect(await count()).toBe(2);
  server.writeConfig({ ...config, plugins: [...config.plugins, { path, only: ["skills"] }] });
  await admin.call("config.reload");
  expect(await count()).toBe(3);
});

test("a comparison whose check the gate would refuse starts nothing", async () => {
  const asked = { text: "Fix it", repo: "app", cell: ["pi:messages/m"], check: "git push origin HEAD:main" };
  await expect(world.admin.call("compare", asked)).rejects.toThrow("The gate would refuse this check");
  expect((await world.admin.call("comparisons.list")).comparisons).toEqual([]);
});

test("a comparison's check runs once, after a reviewer has been reminded of its verdict", async () => {
  const { admin, model, repo } = world;
  git(repo, "checkout", "-qb", "topic");
  commit(repo, { "topic.md": "New\n" });
  git(repo, "checkout", "-q", "main");
  const { text } = model.script(
    "Fine.",
    call("submit_verdict", { verdict: "approve", summary: "Fine", findings: [] }),
    "Done.",
  );
  const asked = {
    text: `agent:review in app: Review topic ${text}`,
    cell: ["pi:messages/m"],
    check: "test -f topic.md",
  };
  const [trial] = (await admin.call("compare", { ...asked, wait: true })).cells[0].trials;
  expect(trial).toMatchObject({ passed: true, run: { status: "succeeded", agent: "review" } });
  expect((await admin.events(trial.run.id, "tool_call")).map(({ tool }) => tool)).toEqual(["submit_verdict", "bash"]);
});

test("a daily limit refuses a comparison whole or not at all", async () => {
  const { admin, model, server } = world;
  server.writeConfig({ ...world.config, limits: { daily: { maxTurns: 1 } } });
  await admin.call("config.reload");
  await avoidMidnight();
  const member = await server.addUser("thrifty");
  const asked = { text: model.script("Hello.").text, cell: ["pi:messages/m"], repeat: 10, wait: true };
  expect((await member.call("compare", asked)).cells[0].trials).toHaveLength(10);
  await expect(member.call("compare", asked)).rejects.toMatchObject({ status: 429 });
  expect((await member.call("comparisons.list")).comparisons).toHaveLength(1);
  server.writeConfig(world.config);
  await admin.call("config.reload");
});

test("a command that the chosen agent is not offered starts no run", async () => {
  const text = "/style this file";
  await expect(world.admin.ask({ repo: "app", text })).rejects.toThrow("The coding agent does not have /style");
  expect((await world.admin.call("runs.list", { text })).runs).toEqual([]);
  expect(await world.admin.ask({ repo: "app", agent: "explore", text })).toMatchObject({ status: "succeeded" });
});
