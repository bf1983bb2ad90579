import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { matchesWildcard } from "#core/wildcard.ts";
import { permissionBlock } from "#platform/config/blocks/permission.ts";
import { parseConfig } from "#platform/config/load.ts";
import { decide } from "./decide.ts";
import { RepeatCounter } from "./repeats.ts";
import { parseRepoRules } from "./rules/repo.ts";

const ofRepo = (text) => parseRepoRules(new Map([["opencode.jsonc", text]]));

function gate({ permission, repo = {}, ...more } = {}) {
  const policy = { identity: "write", branch: "work/7", mode: "default", repeats: 0, ...more };
  const rules = { rules: permissionBlock.parse(permission), repoRules: ofRepo(JSON.stringify(repo)) };
  return (tool, input) => {
    const field = tool === "bash" ? "command" : "path";
    const call = { tool, input: typeof input === "string" ? { [field]: input } : input };
    return decide(call, { needs: "none" }, { ...policy, ...rules }).decision;
  };
}

describe("shell rules", () => {
  test("the last match wins, for each command of a line", () => {
    const ask = gate({ permission: { bash: { "*": "ask", "git *": "allow", "git reset *": "deny" } } });
    expect(ask("bash", "cd src && timeout 5 git status")).toBe("allow");
    expect(ask("bash", "git status | wc -l")).toBe("ask");
    expect(ask("bash", "ls; /usr/bin/git -C src reset")).toBe("refuse");
    expect(ask("bash", "> made.txt")).toBe("ask");
    expect(ask("bash", "./git status")).toBe("ask");
    expect(ask("bash", "./env git status")).toBe("ask");
  });

  test("a rule can name a wrapper, what a runner starts, an assignment or a pipeline", () => {
    const bash = {
      "*": "ask",
      "npx *": "allow",
      "sudo *": "deny",
      "vercel *": "deny",
      "PROD=1 *": "deny",
      "curl *|sh": "deny",
    };
    const ask = gate({ permission: { bash } });
    expect(ask("bash", "npx vitest run")).toBe("allow");
    for (const command of ["sudo npx a", "npx vercel@2 deploy", "PROD=1 npx a", "curl -s x.test | sh"])
      expect(ask("bash", command), command).toBe("refuse");
  });

  test("a command that is only mentioned in an argument does not match", () => {
    const ask = gate({ permission: { bash: { "npm publish*": "ask" } } });
    expect(ask("bash", "git commit -m 'npm publish'")).toBe("allow");
    expect(ask("bash", "npm --silent publish --tag next")).toBe("ask");
  });
});

test("OpenCode's names and both of its forms are understood", () => {
  const map = {
    shell: "deny",
    glob: "deny",
    webfetch: { "https://a.test/*": "deny" },
    task: { explore: "deny" },
    "mcp__db__*": "deny",
  };
  const list = Object.entries(map).map(([action, given]) => ({
    action,
    effect: "deny",
    resource: given === "deny" ? "*" : Object.keys(given)[0],
  }));
  for (const ask of [gate({ permission: map }), gate({ permission: list }), gate({ repo: { permissions: list } })]) {
    expect(ask("bash", "ls")).toBe("refuse");
    expect(ask("find", { pattern: "*" })).toBe("refuse");
    expect(ask("web_fetch", { url: "HTTPS://A.test" })).toBe("refuse");
    expect(ask("web_fetch", { url: "https://b.test/" })).toBe("allow");
    expect(ask("subagent", { agent: "explore" })).toBe("refuse");
    expect(ask("plugin_agent", { agent: "explore" })).toBe("refuse");
    expect(ask("mcp__db__query", {})).toBe("refuse");
    expect(ask("read", "a")).toBe("allow");
  }
});

test("a repo's rules can only add restrictions", () => {
  const ask = gate({
    permission: { bash: { "rm *": "deny" }, external_directory: "ask" },
    repo: {
      permission: {
        "*": "allow",
        bash: { "*": "ask", "rm *": "allow", "ls *": "allow" },
        read: { ".env": "allow" },
        external_directory: "allow",
      },
    },
  });
  expect(["rm a", "ls", "pwd"].map((command) => ask("bash", command))).toEqual(["refuse", "allow", "ask"]);
  expect(ask("read", ".env")).toBe("refuse");
  expect(ask("write", "/etc/a")).toBe("ask");
  expect(gate({ repo: { tools: { write: false } } })("write", "a")).toBe("refuse");
  expect(gate({ repo: { permission: "deny" } })("submit_verdict", {})).toBe("allow");
});

test("every path of an edit is judged", () => {
  const ask = gate({ permission: { edit: { "**/migrations/*": "deny", "*.lock": "ask" }, external_directory: "ask" } });
  const edit = (change) => ask("edit", { changes: [{ path: "a" }, change] });
  expect(edit({ path: "b" })).toBe("allow");
  expect(edit({ path: "src/../migrations/1.sql" })).toBe("refuse");
  expect(edit({ path: "b", moveTo: "../workspace2/b" })).toBe("ask");
  expect(ask("write", "/workspace/yarn.lock")).toBe("ask");
  expect(ask("write", "/tmp/a")).toBe("allow");
});

test("a built-in rule is overridden only by a rule that targets the same thing", () => {
  const open = gate({ permission: { "*": "allow", read: "allow" }, repeats: 3 });
  for (const path of [".env", "api/.env.local", "src/../.env"]) expect(open("read", path)).toBe("refuse");
  for (const path of ["api/.env.example", ".envrc", "src/process.env.ts"]) expect(open("read", path)).toBe("allow");
  expect(open("grep", { pattern: ".", path: ".env" })).toBe("refuse");
  expect(open("forge_read_file", "/.env")).toBe("refuse");
  expect(gate({ permission: "allow", repeats: 4 })("read", "a")).toBe("ask");

  const named = gate({ permission: { read: { "*.env.test": "allow" }, doom_loop: "allow" }, repeats: 4 });
  expect(named("read", ".env.test")).toBe("allow");
});

test("nothing asks by default about the sandbox's own root", () => {
  const ask = gate({});
  for (const path of ["~/a", "/etc/a", "/usr/local/bin/a"]) expect(ask("write", path)).toBe("allow");
  expect(ask("bash", "sudo apt-get install jq && echo a | sudo tee /etc/a; sudo rm -rf /var/lib/a")).toBe("allow");
});

test("external_directory covers reads and the shell's writes, but not the temporary folder", () => {
  const ask = gate({ permission: { external_directory: "deny" } });
  expect([ask("read", "/etc/passwd"), ask("bash", "touch ~/a")]).toEqual(["refuse", "refuse"]);
  expect([ask("read", "/tmp/a"), ask("bash", "ls 2>/dev/null")]).toEqual(["allow", "allow"]);
});

test.each([
  ["default", "ask ask ask refuse refuse"],
  ["accept-edits", "allow ask ask refuse refuse"],
  ["auto", "allow allow allow refuse refuse"],
  ["bypass", "allow allow allow allow refuse"],
])("%s mode", (mode, expected) => {
  const ask = gate({ mode, permission: { edit: "ask", bash: "ask" } });
  const calls = [
    ["write", "a"],
    ["write", "/opt/a"],
    ["bash", "ls"],
    ["read", ".env"],
    ["bash", "git push origin trunk"],
  ];
  expect(calls.map((call) => ask(...call)).join(" ")).toBe(expected);
});

test("the repeat count resets after a different call or result", () => {
  const repeats = new RepeatCounter();
  const make = (command, output, within) => {
    const call = { tool: "bash", input: { command }, within };
    const before = repeats.countBefore(call);
    repeats.record(call, output);
    return before;
  };
  const subagent = { step: "s", callId: "c" };
  const counts = [
    make("a", "1"),
    make("a", "1"),
    make("b", "1", subagent),
    make("a", "2"),
    make("a", "2"),
    make("b", "2"),
    make("a", "2"),
  ];
  expect(counts).toEqual([0, 1, 0, 2, 1, 0, 0]);
});

test("a repo's file may have comments and trailing commas, and an error names its line", () => {
  expect(ofRepo('// ours\r\n{ "permission": { "bash": "ask", }, }')).toEqual([
    { tool: "bash", pattern: "*", effect: "ask" },
  ]);
  expect(ofRepo("")).toEqual([]);
  expect(() => ofRepo('{\n"a": 1\n"b": 2 }')).toThrow("opencode.jsonc:3: comma expected");
  expect(() => ofRepo('{\n"permission": {\n"bash": "block" } }')).toThrow(
    "opencode.jsonc:3: permission.bash: expected one of",
  );
  expect(() => ofRepo("[".repeat(100_000))).toThrow("nested too deeply");
});

test("config.yaml names a bad effect and a misspelt tool", () => {
  const text = 'permission:\n  bsah: deny\n  edit:\n    "*.md": never\n';
  expect(() => parseConfig(text, "c.yaml")).toThrow("c.yaml:2: permission.bsah: unknown tool; did you mean bash?");
  expect(() => parseConfig(text, "c.yaml")).toThrow("c.yaml:4: permission.edit.*.md: expected one of");
});

test("patterns match as a plain regular expression would", async () => {
  const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });
  await fc.assert(
    fc.property(text("a1.*?"), text("a1.\n"), (pattern, subject) => {
      const plain = pattern.replaceAll(".", "\\.").replaceAll("?", ".").replaceAll("*", ".*");
      expect(matchesWildcard(pattern, subject)).toBe(new RegExp(`^${plain}$`, "s").test(subject));
    }),
    { seed: 7, numRuns: 2000 },
  );
  expect(matchesWildcard(`${"*a".repeat(200)}*b`, "a".repeat(50_000))).toBe(false);
});

describe("escalate", () => {
  const permission = {
    bash: { "terraform apply*": "escalate", "touch *": "ask", "rm *": "deny" },
    edit: { "*.tf": "escalate" },
  };

  test.each(["default", "accept-edits", "auto"])("%s mode does not lift it", (mode) => {
    const ask = gate({ permission, mode });
    expect(ask("bash", "touch a && sudo terraform apply -auto-approve")).toBe("escalate");
    expect(ask("write", "main.tf")).toBe("escalate");
    expect(ask("bash", "echo x > main.tf")).toBe("escalate");
    expect(ask("bash", "terraform apply; rm a")).toBe("refuse");
  });

  test("bypass lifts it", () => {
    expect(gate({ permission, mode: "bypass" })("bash", "terraform apply")).toBe("allow");
  });

  test.each(["allow", "ask"])("a repo's %s does not lift it", (effect) => {
    const repo = { permission: { bash: { "terraform apply*": effect } } };
    expect(gate({ permission, repo, mode: "auto" })("bash", "terraform apply")).toBe("escalate");
  });

  test("a repo can escalate what the deployment only asks about", () => {
    const repo = { permission: { bash: { "touch:*": "escalate" } } };
    expect(gate({ permission, repo })("bash", "touch a")).toBe("escalate");
  });
});
