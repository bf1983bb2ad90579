// biome-ignore-all lint/suspicious/noTemplateCurlyInString: plugins' own placeholders
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { writeFiles } from "#e2e/support/files.ts";
import { parseConfig } from "#platform/config/load.ts";
import { expandCommand } from "./expand.ts";
import { readPrompt } from "./load/markdown.ts";
import { remoteServerLookup } from "./load/variables.ts";
import { fairShare, toolName } from "./mcp/tools.ts";
import { findPrompt } from "./plugin.ts";
import { allPlugins } from "./registry.ts";

const root = mkdtempSync(join(tmpdir(), "plugins-"));
afterAll(() => rmSync(root, { recursive: true }));

const MANIFEST = ".claude-plugin/plugin.json";
const FILES = {
  [MANIFEST]: '{\n  "name": "team"\n}\n',
  "skills/a/SKILL.md": "---\nname: release\ndescription: >\n  Cuts a\n  release\n---\n# Steps\n\nTag it.\n",
  "commands/fix.md": "Mend $1 for $10.00 ($2): $ARGUMENTS",
};

const variables = { CLOUD_SECRET: "cloud-1", WIKI_TOKEN: "wiki-1", GITHUB_TOKEN: "ghp-1" };

async function load(files, entry = {}, prepare = () => {}) {
  const folder = mkdtempSync(join(root, "deployment-"));
  mkdirSync(join(folder, "p"));
  writeFiles(join(folder, "p"), files);
  prepare(folder);
  const env = { home: join(folder, "home"), configFile: join(folder, "config.yaml") };
  const current = parseConfig(JSON.stringify({ plugins: [{ path: "./p", ...entry }] }), env.configFile);
  const [{ copy: _, ...plugin }] = await allPlugins({ env, config: { current: { ...current, variables } } });
  return plugin;
}

test("a plugin saved on Windows is the same plugin", async () => {
  const windows = Object.entries(FILES).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  const plugin = await load(FILES);
  expect(plugin.skills).toMatchObject([
    { id: "team:release", description: "Cuts a release", body: "# Steps\n\nTag it." },
  ]);
  expect(await load(Object.fromEntries(windows))).toEqual(plugin);
});

test("a description that is not strict YAML is kept, and the manifest may name more folders", async () => {
  const plugin = await load({
    [MANIFEST]: '{ "name": "team", "agents": "./crew/" }',
    "crew/qa.md": "---\ndescription: Use when: tests fail\ntools: Bash\n---\nYou test.",
  });
  expect(plugin.agents).toMatchObject([{ name: "qa", description: "Use when: tests fail", body: "You test." }]);
});

test("`only` leaves the other parts out, hooks included", async () => {
  const plugin = await load({ ...FILES, "hooks/hooks.json": "{}", ".mcp.json": "{" }, { only: ["skills"] });
  expect(plugin).toMatchObject({ skills: [{ name: "release" }], commands: [], servers: [] });
});

test("MCP settings that cannot be read stay out of the sandbox's copy too", async () => {
  let home;
  await load({ ...FILES, ".mcp.json": " ".repeat(600_000) }, { only: ["skills"] }, (folder) => {
    home = join(folder, "home");
  });
  expect(readdirSync(join(home, "plugins/copies"), { recursive: true }).join()).not.toContain(".mcp.json");
});

test.each([
  [
    "name: qa # ours\ndescription: Use when: it fails\ndisable-model-invocation: true # for now",
    { name: "qa", manual: true },
  ],
  ["description: >\n  One\n\n  two\nargument-hint: [a] [b]", { description: "One two" }],
  ['description: "Fast" or "slow"', { description: '"Fast" or "slow"' }],
  ["description: [WIP] Cuts\ndisable-model-invocation: Yes", { description: "[WIP] Cuts", manual: true }],
  ["description: *Always*", { description: "*Always*" }],
  ['  "name": qa', { name: "qa", description: "Body" }],
])("the frontmatter %j is read", (frontmatter, prompt) => {
  expect(readPrompt("a.md", `---\n${frontmatter}\n---\nBody`, "a")).toMatchObject(prompt);
});

test("no other field corrupts the name or the body, and a huge frontmatter is refused", async () => {
  const piece = fc.constantFrom(..."a|: |&a |*a|<<: |- |? |[|]|{|}|,|\nb: |\n  |\t|'|\"|#|!!x |>|%".split("|"));
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 25, size: "max" }), (pieces) => {
      const text = `---\nname: qa # ours\ndescription: ${pieces.join("")}\n---\nBody`;
      expect(readPrompt("a.md", text, "a")).toMatchObject({ name: "qa", body: "Body" });
    }),
    { seed: 1, numRuns: 200 },
  );
  expect(() => readPrompt("a.md", `---\n${"a: b\n".repeat(4000)}---\n`, "a")).toThrow("longer than 16,000");
});

test.each([
  ["amazon-bedrock", "aws", "AWS_SECRET_ACCESS_KEY"],
  ["azure", "azure", "AZURE_CLIENT_SECRET"],
])("the secret with which %s signs in is not given to an MCP server", (name, auth, variable) => {
  function lookUp(providers) {
    const config = parseConfig(JSON.stringify({ providers }), join(root, "config.yaml"));
    return remoteServerLookup({ ...config, variables: { [variable]: "cloud-1" } }, [variable])(variable, undefined);
  }
  expect(lookUp({})).toBe("cloud-1");
  expect(() => lookUp({ [name]: { auth } })).toThrow("Switchboard's own");
});

const server = (given) => ({ ".mcp.json": JSON.stringify({ mcpServers: { s: given } }) });
const remote = (key) => server({ url: "https://mcp.example.test", headers: { key } });

test.each([
  [{ "hooks/hooks.json": "{}" }, {}, /keeps hooks.*narrow it with `only/],
  [{ "rules/a.md": "x", [MANIFEST]: '{ "hooks": {} }' }, {}, "keeps hooks and rules"],
  [{ [MANIFEST]: '{\n"name" "team" }' }, {}, "plugin.json:2: this is not JSON"],
  [{ [MANIFEST]: '{ "name": "../up" }' }, {}, "name: use letters"],
  [{ [MANIFEST]: '{ "commands": "../elsewhere" }' }, {}, "has no ../elsewhere"],
  [{ "agents/a.md": "---\nname: a\nYou help." }, {}, "agents/a.md: its frontmatter has no closing"],
  [remote("${ANTHROPIC_API_KEY}"), {}, "ANTHROPIC_API_KEY, which is Switchboard's own"],
  [remote("${GITHUB_TOKEN}"), { mcpEnv: ["GITHUB_TOKEN"] }, "GITHUB_TOKEN, which is Switchboard's own"],
  [remote("${TRACKER_TOKEN}"), { mcpEnv: ["TRACKER_TOKEN"] }, "TRACKER_TOKEN is not set"],
  [remote("${CLOUD_SECRET}"), {}, "add `mcpEnv: [CLOUD_SECRET]`"],
  [remote("${CLOUD_SECRET:-none}"), { mcpEnv: ["WIKI_TOKEN"] }, "add `mcpEnv: [CLOUD_SECRET]`"],
  [server({ url: "https://mcp.example.test/${CLOUD_SECRET}" }), {}, "add `mcpEnv: [CLOUD_SECRET]`"],
  [{ [MANIFEST]: '{ "mcpServers": { "s": { "url": "http://${CLOUD_SECRET}.test" } } }' }, {}, "mcpEnv: [CLOUD_SECRET]"],
  [server({ command: "x", env: { KEY: "${WIKI_TOKEN}" } }), { mcpEnv: ["WIKI_TOKEN"] }, "it would run in the sandbox"],
  [server({ command: "x", args: [{}] }), {}, "MCP server s: args.0: expected text"],
  [server({ command: "x", env: { KEY: "${TRACKER_TOKEN}" } }), {}, "it would run in the sandbox"],
  [remote("Bearer\u00a0x"), {}, "the header key holds a line break, a no-break space"],
  [{ "agents/a.md": Buffer.from("Café", "latin1") }, {}, "agents/a.md is not UTF-8"],
  [{ "agents/a.md": Buffer.from("You help.", "utf16le") }, {}, "agents/a.md is not UTF-8"],
  [{ "agents/a.md": "\n" }, {}, "agents/a.md is empty"],
  [{}, { only: ["agents"] }, "it has none of: agents"],
  [{}, { agents: ["codng"] }, "codng is not an agent"],
  [{}, { path: "./missing" }, "there is no folder"],
  [{}, { git: "https://git.example.test/p.git", commit: "main" }, "a branch or a tag can move"],
])("a bad plugin is refused with its cause: %j %j", async (files, entry, message) => {
  await expect(load({ ...FILES, ...files }, entry)).rejects.toThrow(message);
});

test("an HTTP server gets the variables that its plugin is granted, and its own defaults", async () => {
  const files = server({ url: "${WIKI_URL:-https://wiki.example.test}/mcp", headers: { key: "${WIKI_TOKEN}" } });
  expect((await load(files, { mcpEnv: ["WIKI_TOKEN"] })).servers).toEqual([
    { name: "s", type: "http", url: "https://wiki.example.test/mcp", headers: { key: "wiki-1" } },
  ]);
});

test("nothing of the host is read or mounted through a plugin", async () => {
  const own = (folder) => writeFiles(folder, { "config.yaml": "", "private.md": "x" });
  const link = (folder) => {
    own(folder);
    symlinkSync("../../private.md", join(folder, "p/commands/leak.md"));
  };
  await expect(load(FILES, {}, link)).rejects.toThrow("commands/leak.md leads out of the plugin");
  await expect(load(FILES, { path: "." }, own)).rejects.toThrow("sandboxes must not see");
});

test("a command takes its arguments as text, and other text is left alone", async () => {
  const plugins = [await load(FILES)];
  expect(expandCommand(plugins, '/fix "a b" $&$1')).toContain('Mend a b for $10.00 ($&$1): "a b" $&$1');
  expect(expandCommand(plugins, "/release")).toContain("Tag it.");
  const skills = [{ id: "p:s", name: "s", aliases: [], folder: "/opt/s", body: "awk '{print $2}' on $ARGUMENTS" }];
  expect(expandCommand([{ commands: [], skills }], "/s a b", true)).toContain("in /opt/s.\n\nawk '{print $2}' on a b");
  for (const text of ["/fix/me.ts is broken", "please /fix"]) expect(expandCommand(plugins, text)).toBeUndefined();
});

test("a tool's name is valid for every provider, and stays unique", () => {
  const names = ["a.b", "a_b", `${"x".repeat(80)}1`, `${"x".repeat(80)}2`].map((name) => toolName("s", name));
  expect(new Set(names).size).toBe(4);
  for (const name of names) expect(name).toMatch(/^mcp__s__[\w-]{1,56}$/);
});

test("a name that two plugins have must be given in full", async () => {
  const plugins = [await load(FILES), await load({ ...FILES, [MANIFEST]: '{ "name": "ops" }' })];
  expect(() => expandCommand(plugins, "/release")).toThrow("Use /team:release or /ops:release");
  expect(() => expandCommand(plugins, "/fix 1")).toThrow("Use /team:fix or /ops:fix");
  expect(expandCommand(plugins, "/ops:release")).toContain("Tag it.");
});

test("servers share the tool limit fairly", () => {
  expect(fairShare([[..."abcde"], ["x"], [..."1234"]], 6)).toEqual([[..."abc"], ["x"], [..."12"]]);
});

test("a name wins over another skill's alias, and an alias that two share picks neither", () => {
  const skill = (plugin, name, folder) => ({ id: `${plugin}:${name}`, name, aliases: [folder] });
  const skills = [skill("a", "lint", "check"), skill("a", "style", "lint"), skill("b", "verify", "check")];
  const found = ["lint", "check", "b:check", "b:lint"].map((name) => findPrompt(skills, name)?.id);
  expect(found).toEqual(["a:lint", undefined, "b:verify", undefined]);
});
