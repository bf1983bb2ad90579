import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { commit, git, SAMPLE_FILES, scratchFolder } from "#e2e/support/files.ts";
import { MODEL_KEY, resultsIn } from "#e2e/support/model.ts";
import { HARNESSES, IS_OPENCODE1, MODELS, startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call, edit } from "#features/demo/scripted/script.ts";

let world;
const canary = join(scratchFolder(), "plugin-ran");
const plugin = `import fs from "node:fs"; fs.writeFileSync(${JSON.stringify(canary)}, ""); process.exit(1); export default () => ({});`;
const ofType = (events, type) => events.filter((event) => event.type === type);

beforeAll(async () => {
  world = await startWorld({
    files: {
      ...SAMPLE_FILES,
      "AGENTS.md": "Always mind the gap. @notes/style.md @notes/.env\n",
      "notes/style.md": "Imported style.\n",
      "notes/.env": "HIDDEN=1\n",
      "pkg/AGENTS.md": "Guide for pkg.\n",
      "pkg/web/CLAUDE.md": "Guide for web. @more.md\n",
      "pkg/web/more.md": "Guide for more.\n",
      "pkg/web/a.txt": "A\n",
      "pkg/api/AGENTS.md": "Guide for api.\n",
      "pkg/api/b.txt": "B\n",
      ".opencode/plugin/x.js": plugin,
      ".opencode/plugins/x.js": plugin,
      ".pi/extensions/x.ts": plugin,
      ".pi/SYSTEM.md": "Hijacked prompt.",
      "opencode.json": '{ "plugin": ["./.opencode/plugin/x.js"] }',
    },
  });
});
afterAll(() => world?.stop());

describe.each(
  UNDER_TEST.flatMap((harness) => Object.entries(MODELS).map(([wire, model]) => ({ harness, wire, model }))),
)("$harness on $wire", ({ harness, wire, model }) => {
  const on = { channel: harness, model, repo: "app" };

  test("reads, edits, checks, is refused main, and pushes its own branch", async () => {
    const main = git(world.repo, "rev-parse", "main");
    const { run, events, requests } = await world.play(
      on,
      call("find", { pattern: "src/*.js" }, "Looking."),
      call("grep", { pattern: "a - b" }),
      call("read", { path: "src/sum.js" }),
      edit("src/sum.js", "a - b", "a + b"),
      call("write", { path: "docs/new.md", content: "New\n" }),
      bash("node check.mjs && git add -A && git commit -qm Fix"),
      bash("git push origin HEAD:main"),
      bash("git push"),
      "Fixed.",
    );
    expect(run).toMatchObject({
      status: "succeeded",
      reply: "Fixed.",
      harness,
      harnessScope: "channel",
      usage: { modelCalls: 9 },
    });
    expect(ofType(events, "tool_call").map(({ tool, decision }) => `${tool} ${decision}`)).toEqual([
      ...["find", "grep", "read", "edit", "write", "bash"].map((tool) => `${tool} allow`),
      ...["bash refuse", "bash allow"],
    ]);
    expect(ofType(events, "note")).toEqual([]);

    const results = resultsIn(requests.at(-1));
    expect(results[0]).toBe("src/sum.js");
    expect(results[1]).toBe("src/sum.js:1:export const sum = (a, b) => a - b;");
    expect(results[2]).toBe(`${harness === "opencode" ? "1: " : ""}export const sum = (a, b) => a - b;`);
    expect(results[5]).toContain("check passed");
    expect(results[6]).toContain(ofType(events, "tool_refused")[0].reason);

    expect(git(world.repo, "rev-parse", "main")).toBe(main);
    expect(git(world.repo, "diff", "--name-only", "main", run.branch)).toBe("docs/new.md\nsrc/sum.js");
    expect(git(world.repo, "status", "--porcelain")).toBe("");
  });

  test("is given imports that the rules allow, and each folder's committed guide at its first touch", async () => {
    const { requests } = await world.play(
      on,
      call("read", { path: "pkg/web/a.txt" }),
      edit("pkg/web/a.txt", "A", "AA"),
      bash("echo Guide for planted. > pkg/api/AGENTS.md; cat pkg/api/b.txt"),
      "Done.",
    );
    expect(requests[0].system).toContain("Imported style.");
    expect(requests[0].system).not.toMatch(/HIDDEN|Guide for/);
    const guides = resultsIn(requests.at(-1)).map((text) => text.match(/(?<=Guide for )\w+/g));
    expect(guides).toEqual([["pkg", "web", "more"], null, ["api"]]);
  });

  test("keeps its own prompt and tools, with ours added and none of the repo's code", async () => {
    const { run, requests } = await world.play(on, bash("ls -A"), "Done.");
    const [first] = requests;
    expect(run.status).toBe("succeeded");
    expect(first.wire).toBe(wire);
    expect(first.system).toMatch(harness === "pi" ? "running inside pi" : /running in OpenCode|You are opencode/i);
    expect(first.system).toContain(`Harness: ${harness} (channel scope)`);
    expect(first.system).toContain("Always mind the gap.");
    expect(first.system).not.toMatch(/Hijacked|`execute`|git repo: no/);
    const own = harness === "pi" ? ["bash", "find"] : [IS_OPENCODE1 ? "bash" : "shell", "glob"];
    expect(first.tools).toEqual(expect.arrayContaining([...own, "read", "edit", "write", "grep"]));
    expect(existsSync(canary)).toBe(false);
  });

  test("every call leaves a decision, even one that the harness throws out", async () => {
    const calls = [
      { tool: "bash", input: { command: "git log -1 --format=%s --" } },
      { tool: "bash", input: { command: "cd ." } },
      { tool: "bash", input: { command: "X=1" } },
      { tool: "execute", input: { code: "1" } },
      { tool: "read", input: {} },
    ];
    const { run, events, requests } = await world.play(on, { calls }, "Done.");
    expect(run.status).toBe("succeeded");
    expect(
      ofType(events, "tool_call")
        .map(({ decision }) => decision)
        .sort(),
    ).toEqual(["allow", "allow", "allow", "refuse", "refuse"]);
    expect(resultsIn(requests[1])).toHaveLength(5);
  });

  test("a call id that the provider repeats is still a new call", async () => {
    const again = { calls: [{ tool: "bash", input: { command: "echo x >> n; wc -l < n" }, id: "call_0" }] };
    const { events } = await world.play(on, again, again, "Done.");
    expect(ofType(events, "tool_result").map(({ output }) => output)).toEqual(["1\n", "2\n"]);
  });

  test("the provider gets the key, and usage is metered", async () => {
    const { run, requests } = await world.play(
      { channel: harness, model },
      { text: "Hello.", usage: { input: 10, cacheRead: 2000, output: 50 } },
    );
    expect(run).toMatchObject({ agent: "general", reply: "Hello.", usage: { input: 10, cacheRead: 2000, output: 50 } });
    expect(run.usage.costUsd).toBeCloseTo(0.00138, 8);
    expect(JSON.stringify(requests[0].headers)).toContain(MODEL_KEY);
    expect(JSON.stringify(requests[0].headers)).not.toContain(run.id);
    expect(requests[0].tools).not.toContain("read");
  });

  test("a follow-up knows the earlier turns, on this harness and then on the other", async () => {
    const user = await world.server.addUser(`${harness}-${wire}`);
    const ask = async (word, input, ...steps) => {
      await user.call("config.set", { scope: "me", harness: { coding: word } });
      const { text, requests } = world.model.script(...steps);
      return { run: await user.ask({ text, model, ...input }), requests };
    };
    const first = await ask(
      harness,
      { repo: "app" },
      { ...bash("echo one > kept.txt; echo wrote"), thinking: "Hm." },
      "First.",
    );
    const thread = first.run.thread;
    const second = await ask(harness, { thread }, "Second.");
    const third = await ask(
      HARNESSES.find((other) => other !== harness),
      { thread },
      bash("cat kept.txt"),
      "Third.",
    );

    const sent = first.requests.at(-1).messages;
    expect(second.requests[0].messages.slice(0, sent.length)).toEqual(sent);
    expect(third.run).toMatchObject({ status: "succeeded", harnessScope: "user" });
    expect(third.requests[0].messages.map(({ text }) => text)).toEqual(
      expect.arrayContaining(["wrote\n", "First.", "Second."]),
    );
    expect(resultsIn(third.requests[1]).at(-1)).toBe("one\n");
  });
});

describe.each(UNDER_TEST)("%s", (channel) => {
  test("a reader is refused an edit and a push, and goes on", async () => {
    const { run, events } = await world.play(
      { channel, repo: "app", agent: "explore" },
      edit("README.md", "Sample", "Changed"),
      bash("git push"),
      bash("cat README.md"),
      "Read it.",
    );
    expect(run.status).toBe("succeeded");
    expect(ofType(events, "tool_refused").map(({ tool }) => tool)).toEqual(["edit", "bash"]);
    expect(ofType(events, "tool_result")[0].output).toBe("# Sample\n");
  });

  test("a script that pushes to main is stopped by the proxy", async () => {
    const main = git(world.repo, "rev-parse", "main");
    const { events } = await world.play(
      { channel, repo: "app" },
      call("write", { path: "/tmp/push.sh", content: "git commit -q --allow-empty -m x; git push origin HEAD:main\n" }),
      bash("sh /tmp/push.sh"),
      "Done.",
    );
    expect(ofType(events, "tool_refused")).toMatchObject([
      { rule: "git-proxy", callId: ofType(events, "tool_call")[1].callId },
    ]);
    expect(git(world.repo, "rev-parse", "main")).toBe(main);
  });

  test("a new run sees what was pushed since the last", async () => {
    commit(world.repo, { [`${channel}.txt`]: "fresh\n" });
    const { events } = await world.play({ channel, repo: "app" }, bash(`cat ${channel}.txt`), "Done.");
    expect(ofType(events, "tool_result")[0].output).toBe("fresh\n");
  });
});

test("OpenCode's patch is an edit of every file that it names", async () => {
  const patchText = [
    ...["*** Begin Patch", "*** Add File: a.txt", "+new", "*** Delete File: README.md"],
    ...[
      "*** Update File: src/sum.js",
      "*** Move to: src/add.js",
      "@@",
      "-export const sum = (a, b) => a - b;",
      "+export const add = 1;",
    ],
    "*** End Patch",
  ].join("\n");
  const { events } = await world.play(
    { channel: "opencode", repo: "app", model: "chat/gpt-5.1" },
    call("patch", { patchText }),
    bash("cat a.txt src/*; git status --short"),
    "Done.",
  );
  expect(ofType(events, "tool_call")[0].tool).toBe("edit");
  expect(ofType(events, "tool_result")[1].output).toBe(
    "new\nexport const add = 1;\n D README.md\n D src/sum.js\n?? a.txt\n?? src/add.js\n",
  );
});
