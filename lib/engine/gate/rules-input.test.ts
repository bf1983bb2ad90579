// Rules and limits as people type or paste them. Each must work, or be refused with an error that names the cause.
import { describe, expect, test } from "vitest";
import { parseConfig } from "#platform/config/load.ts";
import { decide } from "./decide.ts";
import { parseRepoRules } from "./rules/repo.ts";

const ofConfig = (text) => parseConfig(text, "config.yaml");
const ofRepo = (text) => parseRepoRules(new Map([["opencode.json", text]]));

function decision(tool, subject, rules) {
  const input = { [{ bash: "command", web_fetch: "url", browser: "url" }[tool] ?? "path"]: subject };
  const policy = { identity: "write", branch: "b", mode: "default", repeats: 0, rules: [], repoRules: [], ...rules };
  return decide({ tool, input }, { needs: "none" }, policy).decision;
}

describe.each([
  ["config.yaml", (permission) => ({ rules: ofConfig(`permission: ${JSON.stringify(permission)}`).permission })],
  ["a repo's file", (permission) => ({ repoRules: ofRepo(JSON.stringify({ permission })) })],
])("in %s", (_where, load) => {
  test.each([
    ["bash", "“terraform *”", "terraform apply", "ls"],
    ["bash", "‘terraform *’", "terraform apply", "ls"],
    ["bash", "`terraform *`", "terraform apply", "ls"],
    ["bash", "git commit -m “wip*", 'git commit -m "wip: a"', "git commit -m done"],
    ["bash", "terraform:*", "terraform apply", "terraformer"],
    ["bash", "npm publish:*", "npm publish", "npm test"],
    ["bash", "npm run db:*", "npm run db:drop", "npm run dbx"],
    ["bash", "terraform\u202f*", "terraform apply", "ls"],
    ["bash", "\u200bterraform  apply\t*", "terraform apply -x", "terraform plan"],
    ["bash", "terraform {apply,destroy} *", "terraform destroy", "terraform plan"],
    ["read", "secrets/", "secrets/a/key", "secrets.md"],
    ["read", "/secrets/*", "secrets/key", "src/secrets/key"],
    ["read", "secrets\\*", "secrets/key", "a"],
    ["read", "*.{pem, key}", "tls/a.key", "a.txt"],
    ["edit", "src/**/*.sql", "src/a.sql", "a.sql"],
    ["web_fetch", "Example.test", "https://example.test/a", "https://example.test.org/"],
    ["web_fetch", "domain:example.test", "http://example.test", "https://other.test/"],
    ["web_fetch", "https://example.test", "https://example.test", "https://other.test/"],
    ["browser", "example.test", " Example.test/a", "localhost:3000"],
    ["browser", "http://localhost:3000/admin*", "localhost:3000/admin", "localhost:3000"],
    ["web_fetch", "*.example.test", "https://docs.example.test/a", "https://other.test/"],
  ])("a deny of %s %j works", (tool, pattern, denied, allowed) => {
    const rules = load({ [tool]: { [pattern]: "deny" } });
    expect([decision(tool, denied, rules), decision(tool, allowed, rules)]).toEqual(["refuse", "allow"]);
  });

  test.each(["Bash", "SHELL", " bash", "“bash”"])("the tool may be written %j", (tool) => {
    expect(decision("bash", "ls", load({ [tool]: "deny" }))).toBe("refuse");
    expect(decision("bash", "ls", load([{ action: tool, effect: "deny" }]))).toBe("refuse");
  });

  test("an allow is not widened", () => {
    const rules = load({ bash: { "*": "deny", "npm run test:*": "allow" } });
    expect([decision("bash", "npm run test:unit", rules), decision("bash", "npm run test -- x", rules)]).toEqual([
      "allow",
      "refuse",
    ]);
  });

  test.each([
    [{ bsah: "deny" }, "did you mean bash?"],
    [{ "Bash(rm:*)": "deny" }, "not a tool's name"],
    [{ "rm *": "deny" }, "not a tool's name"],
    [{ "*.env": "deny" }, "not a tool's name"],
    [{ deny: ["Bash(rm:*)"] }, "expected one of"],
    [{ bash: { "Bash(rm *)": "deny" } }, "inside the parentheses"],
    [{ bash: { "": "deny" } }, "the pattern is empty"],
    [{ bash: { "^rm .*": "deny" } }, "not a regular expression"],
    [{ bash: { "git push –force*": "deny" } }, "typographic dash"],
    [{ bash: { "rm …": "deny" } }, "not a wildcard"],
    [{ bash: { "“rm *": "deny" } }, "never closed"],
    [{ bash: { "cd * && rm *": "deny" } }, "its own rule"],
    [{ mcp__tracker__close: { "PROD-*": "deny" } }, "without patterns"],
    [{ bash: { "rm *": null } }, /it is empty|expected one of/],
    [{ bash: null }, /it is empty|expected one of/],
  ])("%j is refused", (permission, cause) => {
    expect(() => load(permission)).toThrow(cause);
  });
});

test("curly quotes around a key in config.yaml are read as quotes", () => {
  const rules = ofConfig("permission:\n  bash:\n    “terraform *”: deny\n").permission;
  expect(rules).toEqual([{ tool: "bash", pattern: "terraform *", effect: "deny" }]);
});

test("a no-break space in a pattern works, or is named where YAML would misread it", () => {
  const repo = ofRepo('{ "permission": { "bash": { "rm\u00a0*": "deny" } } }');
  const listed = ofConfig('permission:\n  - { action: bash, resource: "rm\u00a0*", effect: deny }').permission;
  expect([repo, listed].map((rules) => decision("bash", "rm a", { rules }))).toEqual(["refuse", "refuse"]);
  expect(() => ofConfig("permission:\n  bash:\n    rm\u00a0*: deny")).toThrow(":3: a tab or a no-break space");
});

describe("a repo's file", () => {
  test.each([
    '{ "Permission": { "Bash": "deny" } }',
    '{ "permission\u00a0": { "bash": "deny" } }',
    '{ "permission": { "bash": "deny" }, "permission": { "edit": "ask" } }',
    '{ "Tools": { "Bash": false } }',
  ])("%s denies the shell", (text) => {
    expect(decision("bash", "ls", { repoRules: ofRepo(text) })).toBe("refuse");
  });

  test.each([
    ['{\n"permision": { "bash": "deny" } }', ":2: permision: unknown key; did you mean permission?"],
    ['{ "bash": { "rm *": "deny" } }', "belongs inside permission"],
    ['{ "permission": { "bash": "deny",\n"bash": {} } }', ":2: permission.bash: it is given twice"],
    ['{ "tools": { "bash": "false" } }', "expected true or false"],
    ['{ "permission":\u00a0{ "bash": "deny" } }', "a no-break space"],
    ['{ "permission": { “bash”: "deny" } }', "a curly quote"],
  ])("%s is refused", (text, cause) => {
    expect(() => ofRepo(text)).toThrow(cause);
  });

  test("may name tools and settings that only OpenCode knows", () => {
    const tools = { git: false, batch: false, "jira_*": false, todowrite: true };
    const file = { theme: "dark", shell: "zsh", tools, permission: { websearch: { "a*": "deny" }, question: "deny" } };
    expect(decision("bash", "ls", { repoRules: ofRepo(JSON.stringify(file)) })).toBe("allow");
  });
});

describe("a limit or guard", () => {
  test.each([
    ["limits:\n  maxUsd:\n", "2: limits.maxUsd"],
    ["limits:\n  daily:\n    maxUsd: ~\n", "3: limits.daily.maxUsd"],
    ["limits:\n  daily:\n  maxUsd: 5\n", "2: limits.daily"],
    ["sandbox:\n  maxMemoryMb: # later\n", "2: sandbox.maxMemoryMb"],
    ["retention:\n  threadDays:\n", "2: retention.threadDays"],
    ["repos:\n  app:\n    url: /a\n    access:\n      write:\n", "5: repos.app.access.write"],
    ["defaults:\n  mode:\n", "2: defaults.mode"],
    ["plugins:\n  - path: a\n    agents:\n", "3: plugins.0.agents"],
  ])("with no value is refused: %j", (text, where) => {
    expect(() => ofConfig(text)).toThrow(`config.yaml:${where}: it is empty`);
  });

  test("may be left out with its whole block", () => {
    expect(ofConfig("limits:\n  # maxUsd: 5\npermission:\nagents:\n").limits.maxUsd).toBe(20);
  });

  test.each([
    ["20,000", 20_000],
    ["1,250.50", 1250.5],
    ["20\u00a0000", 20_000],
    ['"2.5"', 2.5],
  ])("of %s is %d", (text, amount) => {
    const { limits } = ofConfig(`limits:\n  maxUsd: ${text}\n  daily:\n    maxMinutes: ${text}\n`);
    expect([limits.maxUsd, limits.daily.maxMinutes]).toEqual([amount, amount]);
  });

  test.each(["2,50", "0,500", "20.000", '"20.000"', '""', "0"])("of %s is refused", (text) => {
    expect(() => ofConfig(`limits:\n  maxUsd: ${text}\n`)).toThrow("config.yaml:2:");
  });
});
