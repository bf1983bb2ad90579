import { warning } from "#core/events.ts";
import type { Attempt } from "#engine/runs/attempt/attempt.ts";
import type { AttemptContext, RunContext } from "#engine/runs/hooks.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { connectorTools } from "#features/connectors/in-runs.ts";
import { offerOrSearch } from "#features/connectors/search.ts";
import { expandCommand } from "./expand.ts";
import type { Plugin, Prompt } from "./plugin.ts";
import { pluginMountPath } from "./plugin.ts";
import { pluginsFor } from "./registry.ts";
import { repoSkills } from "./repo-skills.ts";
import { skillsText, skillTool } from "./skills.ts";
import { subagentTool } from "./subagent.ts";

/** An attempt's plugins are settled once, so that a reload cannot give it two different sets. */
const pluginsByAttempt = new WeakMap<Attempt, Promise<Plugin[]>>();

function pluginsOf(context: AttemptContext): Promise<Plugin[]> {
  const { run, attempt } = context;
  const plugins = pluginsByAttempt.get(attempt) ?? pluginsFor(context, run.agent, run.preset.base);
  pluginsByAttempt.set(attempt, plugins);
  return plugins;
}

async function skillsOf(context: RunContext): Promise<Prompt[]> {
  const ofPlugins = (await pluginsOf(context)).flatMap(({ skills }) => skills);
  const ofRepo = context.workspace ? (await repoSkills(context.workspace.mirror)).skills : [];
  return [...ofPlugins, ...ofRepo].filter(({ manual }) => !manual);
}

async function mcpTools(context: RunContext, plugins: readonly Plugin[]): Promise<Tool[]> {
  const servers = plugins
    .flatMap((plugin) => plugin.servers)
    .filter(({ type }) => type !== "stdio" || context.workspace);
  const [ofPlugins, ofConnectors] = await Promise.all([
    servers.length === 0 ? [] : import("./mcp/tools.ts").then(({ relayedTools }) => relayedTools(context, servers)),
    connectorTools(context, servers),
  ]);
  return [...ofPlugins, ...offerOrSearch(ofConnectors, ofPlugins.length)];
}

export async function pluginMounts(context: AttemptContext): Promise<Record<string, string>> {
  return Object.fromEntries((await pluginsOf(context)).map(({ name, copy }) => [pluginMountPath(name), copy]));
}

export async function pluginTools(context: RunContext): Promise<Tool[]> {
  const hasWorkspace = context.workspace !== undefined;
  const plugins = await pluginsOf(context);
  const [skills, ofServers] = await Promise.all([skillsOf(context), mcpTools(context, plugins)]);
  const tools = [...(skills.length > 0 ? [skillTool(plugins, skills, hasWorkspace)] : []), ...ofServers];
  const agents = plugins.flatMap((plugin) => plugin.agents);
  return agents.length > 0 ? [...tools, subagentTool(agents, tools, skillsText(skills, hasWorkspace))] : tools;
}

export async function describeSkills(context: RunContext): Promise<string | undefined> {
  return skillsText(await skillsOf(context), context.workspace !== undefined);
}

/** Expands a request that starts with a plugin's `/command`, and warns of skills in the repo that could not be read. */
export async function pluginPreface(context: RunContext, request: string): Promise<string | undefined> {
  const { workspace, attempt } = context;
  const { problems = [] } = workspace ? await repoSkills(workspace.mirror) : {};
  if (problems.length > 0)
    await attempt.record(warning(`Some of the repo's skills are left out: ${problems.join("; ")}.`));
  return expandCommand(await pluginsOf(context), request, workspace !== undefined);
}
