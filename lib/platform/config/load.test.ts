import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { DEPLOYMENT, fileValues, flatten, nest } from "./layers.ts";
import { loadConfig, parseConfig } from "./load.ts";
import { configSchema } from "./schema.ts";

const folder = mkdtempSync(join(tmpdir(), "config-"));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function load(config, env = "") {
  writeFileSync(join(folder, "config.yaml"), config);
  writeFileSync(join(folder, ".env.local"), env);
  return loadConfig(join(folder, "config.yaml"));
}

function errorsOf(text) {
  try {
    parseConfig(text, "config.yaml");
    return [];
  } catch (error) {
    expect(error).toMatchObject({ name: "AppError", code: "setup" });
    return error.message.split("\n");
  }
}

test("all errors are reported at once, by line, without follow-on errors", () => {
  const text = `permissions: {}
defaults: { harness: pi, model: lokal/m }
providers:
  local: { wire: smoke, baseUrl: "http://127.0.0.1:1" }
  antropic: { apiKeyEnv: KEY }
agents:
  docs: { extends: 7, model: local/m }
  review: { profile: deep, fallbacks: [openai/a, gone/b] }
harness: { coding: codex, docs: pi, poet: pi }
repos: { api: {} }
channels:
  dev: { repo: api, effort: huge }
  ops: { repo: web }
`;
  expect(errorsOf(text)).toEqual(
    [
      "1: permissions: unknown key; did you mean permission?",
      "2: defaults.harness: the harness is set per agent: use agents.<agent>.harness",
      "2: defaults.model: lokal is not a provider; the providers are local",
      "4: providers.local.wire: expected one of",
      "5: providers.antropic: a provider that is not built in needs both wire and baseUrl; did you mean anthropic?",
      "7: agents.docs.extends: expected string",
      "8: agents.review.profile: deep is not a profile",
      "8: agents.review.fallbacks.1: gone is not a provider",
      "9: harness.coding: codex is not a harness; the harnesses are pi and opencode",
      "9: harness.poet: poet is not an agent",
      "10: repos.api.url: required",
      "12: channels.dev.effort: expected one of",
      "13: channels.ops.repo: web is not a repo; the repos are api",
    ].map((error) => expect.stringContaining(`config.yaml:${error}`)),
  );
});

const bomb = ["a0: &a0 [x, x]", ...Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)].join(
  "\n",
);

test.each([
  ["a wrong harness in a profile", "profiles: { p: { harness: codex } }", "codex is not a harness"],
  [
    "a wrong harness for a user",
    "users: { a: { harness: { coding: codex } } }",
    "harness.coding: codex is not a harness",
  ],
  ["a harness with no agent", "harness: opencode", "name the agent too"],
  ["a circle of agents", "agents: { a: { extends: b }, b: { extends: a } }", "in a circle"],
  ["a circle of profiles", "profiles: { a: { extends: a } }", "in a circle"],
  ["a misspelt built-in agent", "agents: { codng: { harness: pi } }", "codng is not an agent"],
  ["a key given twice", "harness: {}\nharness: {}", ":2: harness is given twice"],
  ["a tab", "harness:\n\tcoding: pi", ":2: a tab or a no-break space"],
  ["a no-break space", "harness:\u00a0{ coding: pi }", ":1: a tab or a no-break space"],
  ["a quoted number with a point", 'pi: { compaction: { reserveTokens: "20.000" } }', "expected a whole number"],
  ["a second document", "harness: {}\n---\nusers: {}", "a second document"],
  ["a comma in a number in braces", "opencode: { compaction: { buffer: 20,000 } }", "000 has no value"],
  ["a colon with no space", "harness: {coding:opencode}", "coding:opencode has no value"],
  ["a point in a number", "opencode: { compaction: { buffer: 20.000 } }", "could mean 20 or 20000"],
  ["a buffer of 0", "opencode: { compaction: { buffer: 0 } }", "expected a whole number above 0"],
  ["sign-in for nobody", "signIn: { github: { clientId: a, clientSecretEnv: B } }", "list the email addresses"],
  ["sign-in for anybody", 'signIn: { allow: ["*"] }', "expected an email address or a domain"],
  ["a list", "- a", "expected object"],
  ["aliases that multiply", bomb, "more than 100,000 values"],
  ["an alias in itself", "users: &a { b: *a }", "an alias contains itself"],
  ["deep nesting", `users: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, "nested more than 20 levels deep"],
  [
    "nesting that the parser can still read",
    `users: ${"[".repeat(21)}${"]".repeat(21)}`,
    ":1: it is nested more than 20",
  ],
  ["a few aliases of much", `a: &a [${"1,".repeat(2000)}]\nb: [${"*a,".repeat(60)}]`, ":2: it holds more than 100,000"],
  ["many aliases of little", `a: &a 1\nb: [${"*a,".repeat(1001)}]`, ":2: use at most 1,000 aliases"],
  ["a wildcard with no quotes", "egress:\n  allow: [*.example.com]", ":2: no anchor is named .example.com"],
  ["a number and its quoted twin as keys", 'users: { 1: {}, "1": {} }', "1 is given twice"],
  [
    "a long chain of profiles",
    `profiles: { ${Array.from({ length: 101 }, (_, n) => `p${n}: { extends: p${n + 1} }`)} }`,
    "profiles: use at most 100",
  ],
])("%s is an error", (_name, text, message) => {
  expect(errorsOf(text).join("\n")).toContain(message);
});

test("anchors and merge keys share settings", () => {
  const text = "users:\n  a: &a { effort: low }\n  b: &b { mode: auto }\n  c: { <<: [*a, *b], effort: high }\n  d: *a";
  expect(parseConfig(text, "config.yaml").users).toMatchObject({
    c: { effort: "high", mode: "auto" },
    d: { effort: "low" },
  });
});

test("any text either loads or gives an error that names the file", async () => {
  const piece = fc.constantFrom(
    ..."users: |agents: |a: |extends: |&a |*a |<<: |- |? |[|]|{|}|,|\n|\n  |\t|'|\"|#|!!set |!!binary |---\n|1|~|>|__proto__: ".split(
      "|",
    ),
  );
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (pieces) =>
      errorsOf(pieces.join("")).every((line) => line.includes("config.yaml:")),
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("an agent's own field beats its profile's, and the short form beats both", () => {
  const text = `profiles:
  base: { model: openai/a, harness: opencode }
  deep: { extends: base, modelSettings: { reasoning: { effort: high } } }
agents:
  coding: { profile: deep, model: openai/b }
  docs: { extends: coding, instructions: Docs only. }
harness: { coding: pi }`;
  const config = parseConfig(text, "config.yaml");
  expect(config.agents.get("docs")).toMatchObject({
    identity: "write",
    base: "coding",
    instructions: expect.stringMatching(/\n\nDocs only\.$/),
  });
  expect(fileValues(config, DEPLOYMENT)).toMatchObject({
    "harness.coding": "pi",
    "harness.docs": "opencode",
    "models.coding": "openai/b",
    "efforts.coding": "high",
  });
});

const PLAIN = [
  "opencode:\n  compaction:\n    buffer: 20000\ndefaults:\n  instructions: |\n    One.\n    Two.\n",
  "A_KEY=sk-1\nB_KEY=sk-2\n",
];

test.each([
  ["a byte-order mark and CRLF", ...PLAIN.map((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`)],
  [
    "comments",
    `# Ours\nusers:\n  # nobody\n${PLAIN[0].replace("20000", "20000 # tokens")}`,
    "# Keys\nA_KEY=sk-1 # ours\n\nB_KEY=sk-2",
  ],
  ["quotes", PLAIN[0].replace("20000", '"20000"'), "A_KEY=\"sk-1\"\nB_KEY='sk-2'\n"],
  ["separators and export", PLAIN[0].replace("20000", "20,000"), "export A_KEY=sk-1\n  B_KEY = sk-2  \n"],
])("files with %s load the same as plain files", (_name, config, env) => {
  const plain = load(...PLAIN);
  expect(plain).toMatchObject({
    opencode: { compaction: { buffer: 20_000 } },
    variables: { A_KEY: "sk-1", B_KEY: "sk-2" },
  });
  expect(load(config, env)).toEqual(plain);
});

test("a quoted number or boolean is read as if unquoted", () => {
  const text = (quote) =>
    `limits: { maxUsd: ${quote}2.5${quote} }\nproviders: { openai: { models: { m: { reasoning: ${quote}false${quote} } } } }`;
  expect(load(text('"'))).toEqual(load(text("")));
});

test("the environment beats .env.local, unless its value is empty", () => {
  vi.stubEnv("A_KEY", "from-environment");
  vi.stubEnv("B_KEY", "");
  expect(load(...PLAIN).variables).toMatchObject({ A_KEY: "from-environment", B_KEY: "sk-2" });
});

test("the error for an unusable file names the file", () => {
  vi.stubEnv("SWITCHBOARD_HOME", undefined);
  expect(() => load("#".repeat(300_000))).toThrow(/config\.yaml: it is larger than 256 KiB/);
  expect(() => load("", Buffer.from("\uFEFFA=1", "utf16le"))).toThrow(/\.env\.local: .*utf-8/);
  expect(() => load("", "SWITCHBOARD_HOME=/data")).toThrow("SWITCHBOARD_HOME would be ignored here");
  vi.stubEnv("SWITCHBOARD_CONFIG", join(folder, "typo.yaml"));
  expect(() => loadConfig(join(folder, "typo.yaml"))).toThrow("typo.yaml, which does not exist");
});

test("any value in any block either loads or gives an error that names the file", async () => {
  const key = fc.constantFrom(
    "coding",
    "harness",
    "extends",
    "model",
    "url",
    "allow",
    "compaction",
    "constructor",
    "__proto__",
  );
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.dictionary(key, fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.dictionary(key, key))),
  );
  const file = fc.dictionary(fc.constantFrom(...Object.keys(configSchema.shape)), value);
  await fc.assert(
    fc.property(file, (blocks) => errorsOf(JSON.stringify(blocks)).every((line) => line.startsWith("config.yaml:1: "))),
    { seed: 1, numRuns: 100 },
  );
});

test("nest undoes flatten", () => {
  const settings = { model: "a/b", harness: { coding: "pi", review: "pi" }, pi: { compaction: { reserveTokens: 1 } } };
  expect(nest(flatten(settings))).toEqual(settings);
});

test("a channel that the file has by name and by id gets both entries", () => {
  const config = load('channels:\n  C1: { effort: low }\n  "#dev": { effort: high, mode: auto }');
  expect(fileValues(config, { scope: "channel", id: "C1", name: "dev" })).toEqual({ effort: "low", mode: "auto" });
});
