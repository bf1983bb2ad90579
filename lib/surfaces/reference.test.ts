// These files are generated from the code. To regenerate them: npm test -- lib/surfaces/reference.test.ts -u
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { publicCommands } from "#core/command.ts";
import { resultSchemas } from "#e2e/support/result-schemas.ts";
import { referenceGroups } from "#features/chat/reference.ts";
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

test("docs/commands.md lists the commands as they are", async () => {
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
  await expectFile("docs/commands.md", page.join("\n\n"));
});

test("config.schema.json is the schema that the server checks", async () => {
  const schema = {
    title: "Switchboard's config.yaml",
    ...z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" }),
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
