import { z } from "zod";
import { command } from "#core/command.ts";
import { bold, code, lines, type Text } from "#core/text.ts";
import type { Prompt } from "./plugin.ts";
import { allPlugins } from "./registry.ts";

type Summary = Pick<Prompt, "name" | "description">;

const summary = ({ name, description }: Prompt): Summary => ({ name, description });
const rows = (kind: string, parts: Summary[], mark = ""): Text[] =>
  parts.map(({ name, description }) => [`  ${kind} `, code(mark + name), ` ${description}`]);

export const listPlugins = command({
  name: "plugins.list",
  summary: "List the plugins, with their commands, skills, subagents and MCP servers",
  input: z.strictObject({}),
  async run(context) {
    const plugins = (await allPlugins(context)).map((plugin) => ({
      name: plugin.name,
      version: plugin.version ?? null,
      for: plugin.for ?? null,
      commands: plugin.commands.map(summary),
      skills: plugin.skills.map(summary),
      agents: plugin.agents.map(summary),
      // The server's URL is left out, because it can contain a credential.
      mcp: plugin.servers.map(({ name, type }) => ({ name, description: type })),
    }));
    return { plugins };
  },
  text: ({ plugins }) =>
    plugins.length === 0
      ? "There are no plugins. Add one under `plugins` in config.yaml."
      : lines(
          plugins.flatMap((plugin) => [
            [
              bold(plugin.name),
              plugin.version ? ` ${plugin.version}` : "",
              `, for ${plugin.for?.join(", ") ?? "every agent"}`,
            ],
            ...rows("command", plugin.commands, "/"),
            ...rows("skill", plugin.skills),
            ...rows("subagent", plugin.agents),
            ...rows("MCP server", plugin.mcp),
          ]),
        ),
});
