import { expect, test } from "vitest";
import { readDraft } from "#platform/config/rules-text.ts";
import { redecide, withModes } from "./redecide.ts";

async function replay(command, recorded, draft, repoRules = {}) {
  const [decision, rule, mode = "default"] = recorded;
  const call = { tool: "bash", input: { command }, decision, rule, mode };
  const run = { identity: "write", branch: "work", rules: readDraft(draft) };
  const verdict = await redecide(call, run, async () => (repoRules ? readDraft(repoRules) : undefined));
  return verdict.decision ?? verdict;
}

test.each([
  ["a new rule", "ls", ["allow", "default"], { bash: "ask" }, "ask"],
  ["an ask in auto mode", "ls", ["allow", "default", "auto"], { bash: "ask" }, "same"],
  ["an escalate in auto mode", "ls", ["allow", "default", "auto"], { bash: "escalate" }, "escalate"],
  ["a removed rule", "ls", ["refuse", "config:bash:ls"], {}, "allow"],
  ["a repo's rule", "ls", ["ask", "repo:bash:ls"], { bash: "allow" }, "same"],
  ["a refusal while stopping", "ls", ["refuse", "stopping"], {}, "same"],
  ["a repeated call", "ls", ["ask", "builtin:repeat"], {}, "same"],
  ["a lifted limit on repeats", "ls", ["ask", "builtin:repeat"], { doom_loop: "allow" }, "allow"],
  ["an answer for the thread", "ls", ["allow", "approval:thread"], { bash: "ask" }, "same"],
  ["a file behind a glob", "cat tls/*", ["refuse", "config:read:*.pem"], { read: { "*.pem": "deny" } }, "unknown"],
])("replays %s", async (_name, command, recorded, draft, now) => {
  expect(await replay(command, recorded, draft)).toBe(now);
});

test("removing a rule uncovers the repo's own", async () => {
  expect(await replay("ls", ["refuse", "config:bash:ls"], {}, { bash: "ask" })).toBe("ask");
  expect(await replay("ls", ["refuse", "config:bash:ls"], {}, null)).toBe("unknown");
});

test("each call is replayed in the mode of its time", () => {
  const events = [
    { seq: 1, type: "tool_call", tool: "bash", rule: "default" },
    { seq: 2, type: "mode_changed", mode: "bypass" },
    { seq: 3, type: "tool_call", tool: "bash", rule: "default" },
  ];
  expect(withModes(events, "bypass").map(({ mode }) => mode)).toEqual(["default", "bypass"]);
});

test.each([
  "bash:\n  ls: ask",
  "\uFEFFrepos: {}\r\npermission:\r\n  bash: { ls: ask }",
  '{"bash":{"ls":"ask"}}',
  { permission: { bash: { ls: "ask" } } },
])("reads the draft %j", (draft) => expect(readDraft(draft)).toEqual([{ tool: "bash", pattern: "ls", effect: "ask" }]));

test.each([
  ["bash:\n  ls:\n", "draft:2: bash.ls: expected one of"],
  ["bash:\n  ls: ask\n  ls: deny", "draft:3: ls is given twice"],
  [{ bsah: "deny" }, "did you mean bash?"],
])("refuses the draft %j", (draft, message) => expect(() => readDraft(draft)).toThrow(message));
