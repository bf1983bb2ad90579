// These files are generated from the code. To regenerate them: npm test -- lib/surfaces/reference.test.ts -u
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { publicCommands } from "#core/command.ts";
import { resultSchemas } from "#e2e/support/result-schemas.ts";
import { referenceGroups } from "#features/chat/reference.ts";
import { repoSettingsSchema } from "#platform/config/blocks/environment.ts";
import { parseConfig } from "#platform/config/load.ts";
import { configSchema } from "#platform/config/schema.ts";
import { FEATURES } from "#server/features.ts";
import { TERMINAL_ONLY } from "./cli/programs.ts";

const prose = (text) => text.replace(/(`[^`]*`)|[<*]/g, (match, code) => code ?? `\\${match}`);
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head, rows) => [head, head.map(() => "---"), ...rows].map(row).join("\n");

function expectFile(path, input) {
  const format = () => execFileSync("node_modules/.bin/biome", ["format", "--stdin-file-path", path], { input });
  return expect(path.endsWith(".json") ? String(format()) : input).toMatchFileSnapshot(`../../${path}`);
}

function entry({ usage, summary, grant, options }) {
  const rows = options.map(({ label, about }) => [`\`${label}\``, prose(about)]);
  return [
    `### \`${usage}\``,
    `${prose(summary)}.${grant ? ` Needs \`${grant}\`.` : ""}`,
    ...(rows.length > 0 ? [table(["Option", "Meaning"], rows)] : []),
  ];
}

test("docs/reference/commands.md lists the commands as they are", async () => {
  const groups = referenceGroups(publicCommands({ features: FEATURES }));
  const page = [
    "# Commands",
    "Each of these works in chat, in the CLI, over HTTP and as an MCP tool; [the API page](api.md) gives the four forms. A server shows the same list at `/settings/commands`. This page is made from the code by `npm test -- lib/surfaces/reference.test.ts -u`.",
    groups.map(({ group }) => `[${group}](#${group})`).join(" · "),
    ...groups.flatMap(({ group, commands }) => [`## ${group}`, ...commands.flatMap(entry)]),
    "## At a terminal only",
    table(
      ["Command", "Meaning"],
      TERMINAL_ONLY.map(({ name, summary }) => [`\`${name.replace(".", " ")}\``, prose(summary)]),
    ),
  ];
  await expectFile("docs/reference/commands.md", page.join("\n\n"));
});

/** Zod leaves out the default of a key whose input is transformed, as that of every number is. */
function restoreDefault({ zodSchema, jsonSchema }) {
  const value = zodSchema.def.defaultValue;
  if (["number", "string"].includes(typeof value)) jsonSchema.default = value;
}

const jsonSchema = (schema) =>
  z.toJSONSchema(schema, { io: "input", unrepresentable: "any", override: restoreDefault });
const code = (value) => `\`${value}\``;

/** Returns the schema of a map's or a list's entries, and how to write the path to one. */
function entriesOf(schema) {
  if (schema.items) return ["[]", schema.items];
  return schema.additionalProperties ? [".<name>", schema.additionalProperties] : ["", undefined];
}

function typeOf(schema) {
  const values = schema.enum ?? ("const" in schema ? [schema.const] : undefined);
  if (values) return values.map(code).join(", ");
  if (schema.anyOf) {
    const types = [...new Set(schema.anyOf.map(typeOf))];
    return types.includes("text") ? "text" : types.join(" or ");
  }
  if (schema.properties) return "block";
  const [, entries] = entriesOf(schema);
  if (entries) return `${schema.items ? "list" : "map"} of ${typeOf(entries).replace(/^(block|number)$/, "$1s")}`;
  const names = { string: "text", integer: "number", number: "number", boolean: "true or false" };
  return Array.isArray(schema.type) ? "text" : (names[schema.type] ?? "");
}

/** Returns a row for each key below `path`. */
function keyRows(schema, path) {
  if (schema.anyOf) return schema.anyOf.flatMap((choice) => keyRows(choice, path));
  const [step, entries] = entriesOf(schema);
  if (entries) return keyRows(entries, path + step);
  return Object.entries(schema.properties ?? {}).flatMap(([name, key]) => {
    if (key.not) return [];
    const keyPath = path ? `${path}.${name}` : name;
    const shownDefault = ["undefined", "object"].includes(typeof key.default) ? "" : code(key.default);
    const own = [code(keyPath), typeOf(key), shownDefault, prose(key.description ?? "")];
    return [...(key.properties && !key.description ? [] : [own]), ...keyRows(key, keyPath)];
  });
}

test("docs/reference/settings.md lists the settings as they are", async () => {
  const keyTable = (rows) => (rows.length > 0 ? [table(["Key", "Value", "Default", "Meaning"], rows)] : []);
  const blocks = Object.entries(jsonSchema(configSchema).properties);
  const page = [
    "# Settings",
    "These are the keys of `config.yaml`, and then those of a repo's [`.switchboard.yaml`](#switchboardyaml). [Configuration](../operate/configuration.md) says where the file is, and how it combines with commands and forms. This page is made from the code by `npm test -- lib/surfaces/reference.test.ts -u`.",
    blocks.map(([name]) => `[${name}](#${name.toLowerCase()})`).join(" · "),
    ...blocks.flatMap(([name, block]) => [
      `## ${name}`,
      ...(block.description ? [`${prose(block.description)}.`] : []),
      ...keyTable(keyRows(block, name)),
    ]),
    "## .switchboard.yaml",
    "A repo can hold these settings itself. [Environments](../use/environments.md) has examples.",
    ...keyTable(keyRows(jsonSchema(repoSettingsSchema), "")),
  ];
  await expectFile("docs/reference/settings.md", page.join("\n\n"));
});

test("config.schema.json is the schema that the server checks", async () => {
  const schema = {
    title: "Switchboard's config.yaml",
    ...jsonSchema(configSchema),
  };
  await expectFile("config.schema.json", JSON.stringify(schema));
});

test("results.schema.json describes each command's result", async () => {
  const names = publicCommands({ features: FEATURES }).map(({ name }) => name);
  const schemas = resultSchemas(names.sort());
  expect(schemas["runs.get"].properties.repo).toEqual({ type: ["null", "string"] });
  // One line for each command keeps a change's diff short.
  const entries = names.map((name) => `"${name}":${JSON.stringify(schemas[name])}`);
  await expect(`{\n${entries.join(",\n")}\n}\n`).toMatchFileSnapshot("results.schema.json");
});

test("config.example.yaml changes nothing as it is, and loads with every block uncommented", () => {
  const example = readFileSync("config.example.yaml", "utf8");
  expect(parseConfig(example, "config.yaml")).toMatchObject(parseConfig("", "config.yaml"));
  const whole = example.replace(/^#(?=\w| {2})/gm, "");
  expect(parseConfig(whole, "config.yaml").agents.get("docs").base).toBe("coding");
});
