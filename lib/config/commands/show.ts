import { z } from "zod";
import { command } from "#core/command.ts";
import { bold, code, joined, lines, type Text } from "#core/text.ts";
import { loadLayers } from "../layers.ts";
import { type AgentSettings, resolveForAgent } from "../resolve.ts";
import { channelOf, targetFields } from "./target.ts";

/** `coding` comes first, then each other agent for which a setting says something. */
function effectiveLine(agents: Record<string, AgentSettings>, key: keyof AgentSettings): Text[] {
  const parts = [...new Set(["coding", ...Object.keys(agents)])].flatMap((agent) => {
    const found = agents[agent]?.[key];
    return found && (agent === "coding" || found.source !== "builtin")
      ? [[agent, " ", code(found.value), ` (${found.scope})`]]
      : [];
  });
  return parts.length > 0 ? [[bold(`Effective ${key}:`), " ", joined(parts, ", ")]] : [];
}

export const showConfig = command({
  name: "config.show",
  summary: "Show the settings that your runs get, and which scope gives each",
  input: z.strictObject({ channel: targetFields.channel }),
  async run(context, input) {
    const config = context.config.current;
    const layers = await loadLayers(context.db, config, {
      user: context.actor,
      channel: await channelOf(context, input.channel),
    });
    return {
      agents: Object.fromEntries([...config.agents.keys()].map((agent) => [agent, resolveForAgent(layers, agent)])),
      layers,
    };
  },
  text: ({ agents }) =>
    lines((["harness", "model", "effort", "mode"] as const).flatMap((key) => effectiveLine(agents, key))),
});
