import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { command } from "#core/command.ts";
import { bold, code, joinText, lines, type Text } from "#core/text.ts";
import { loadLayers, visibleLayers, withUsableModes } from "../layers.ts";
import { type AgentSettings, type Resolved, resolve, resolveForAgent } from "../resolve.ts";
import { resolveTargetChannel, targetFields } from "./target.ts";

const OTHERS = {
  "Default agent": /^agent$/,
  "Default repo": /^repo$/,
  Compaction: /\.compaction\./,
  Memory: /^memory\./,
};

const describe = (name: string, { value, scope }: Resolved<unknown>): Text => [
  name,
  code(String(value)),
  ` (${scope})`,
];

const line = (label: string, parts: Text[]): Text[] =>
  parts.length > 0 ? [[bold(`${label}:`), " ", joinText(parts, ", ")]] : [];

/** Formats one setting's effective values: `coding` first, then each other agent whose value is configured. */
function effectiveLine(agents: Record<string, AgentSettings>, key: keyof AgentSettings): Text[] {
  const all = Object.values(agents).map((agent) => agent[key]);
  const [first] = all;
  if (key !== "harness" && first && all.every((found) => isDeepStrictEqual(found, first)))
    return line(`Effective ${key}`, [describe("", first)]);
  const parts = [...new Set(["coding", ...Object.keys(agents)])].flatMap((agent) => {
    const found = agents[agent]?.[key];
    return found && (agent === "coding" || found.source !== "builtin") ? [describe(`${agent} `, found)] : [];
  });
  return line(`Effective ${key}`, parts);
}

export const showConfig = command({
  name: "config.show",
  summary: "Show the settings that your runs get, and which scope gives each",
  input: z.strictObject({ channel: targetFields.channel }),
  async run(context, input) {
    const config = context.config.current;
    const all = await loadLayers(context.db, config, {
      user: context.actor,
      channel: await resolveTargetChannel(context, input.channel),
    });
    const layers = withUsableModes(context.actor, visibleLayers(context.actor, all));
    const keys = new Set(layers.flatMap(({ file, stored }) => Object.keys({ ...file, ...stored })));
    return {
      agents: Object.fromEntries([...config.agents.keys()].map((agent) => [agent, resolveForAgent(layers, agent)])),
      settings: Object.fromEntries([...keys].sort().map((key) => [key, resolve(layers, key) as Resolved<unknown>])),
      /** The scopes that set instructions. Instructions are combined across scopes, not overridden. */
      instructionScopes: layers.flatMap((layer) => resolve([layer], "instructions")?.scope ?? []),
    };
  },
  text: ({ agents, settings, instructionScopes }) =>
    lines([
      ...(["harness", "model", "effort", "mode"] as const).flatMap((key) => effectiveLine(agents, key)),
      ...Object.entries(OTHERS).flatMap(([label, pattern]) =>
        line(
          label,
          Object.entries(settings)
            .filter(([key, { source }]) => pattern.test(key) && (label !== "Memory" || source === "command"))
            .map(([key, found]) => describe(key.includes(".") ? `${key} ` : "", found)),
        ),
      ),
      ...line(
        "Instructions",
        instructionScopes.map((scope) => `${scope} scope`),
      ),
    ]),
});
