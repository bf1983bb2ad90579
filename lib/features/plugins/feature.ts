import { messageOf } from "#core/errors.ts";
import { warning } from "#core/events.ts";
import { feature } from "#core/feature.ts";
import type { LiveRun } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import type { Tool } from "#core/tool.ts";
import { expandCommand } from "./expand.ts";
import { listPlugins } from "./list.ts";
import { mountOf, type Plugin, type Prompt } from "./plugin.ts";
import { allPlugins, dropOldCopies, pluginsFor } from "./registry.ts";
import { repoSkills } from "./repo-skills.ts";
import { skillsText, skillTool } from "./skills.ts";
import { subagentTool } from "./subagent.ts";

declare module "#core/live-run.ts" {
  interface LiveRun {
    /** Loaded once per attempt, so that a config reload cannot change the plugins partway through. */
    plugins?: Promise<Plugin[]>;
  }
}

function pluginsOf(services: Services, run: LiveRun): Promise<Plugin[]> {
  run.plugins ??= pluginsFor(services, run.agent, run.preset.base);
  return run.plugins;
}

async function skillsOf(services: Services, run: LiveRun): Promise<Prompt[]> {
  const pluginSkills = (await pluginsOf(services, run)).flatMap(({ skills }) => skills);
  const skillsInRepo = run.workspace ? (await repoSkills(run.workspace.mirror)).skills : [];
  return [...pluginSkills, ...skillsInRepo].filter(({ manual }) => !manual);
}

async function mcpTools(run: LiveRun, plugins: readonly Plugin[]): Promise<Tool[]> {
  const servers = plugins.flatMap((plugin) => plugin.servers).filter(({ type }) => type !== "stdio" || run.workspace);
  if (servers.length === 0) return [];
  return (await import("./mcp/tools.ts")).relayedTools(run, servers);
}

export const plugins = feature({
  commands: [listPlugins],

  async start(services) {
    if (!services.alone) await dropOldCopies(services, await allPlugins(services));
    return undefined;
  },

  checkConfig: allPlugins,

  async checks(services) {
    if (services.config.current.plugins.length === 0) return [];
    const check = await allPlugins(services).then(
      (all) => ({ ok: true, detail: all.map(({ name }) => name).join(", ") }),
      (error) => ({ ok: false, detail: messageOf(error), cure: "Fix the plugin, or take it out of config.yaml." }),
    );
    return [{ name: "plugins", ...check }];
  },

  mounts: async (services, run) =>
    Object.fromEntries((await pluginsOf(services, run)).map(({ name, copy }) => [mountOf(name), copy])),

  async tools(services, run) {
    const runPlugins = await pluginsOf(services, run);
    const [skills, serverTools] = await Promise.all([skillsOf(services, run), mcpTools(run, runPlugins)]);
    const tools = [...(skills.length > 0 ? [skillTool(runPlugins, skills, !!run.workspace)] : []), ...serverTools];
    const agents = runPlugins.flatMap((plugin) => plugin.agents);
    return agents.length > 0 ? [...tools, subagentTool(agents, tools, skillsText(skills, !!run.workspace))] : tools;
  },

  instructions: async (services, run) => skillsText(await skillsOf(services, run), !!run.workspace),

  async preface(services, run) {
    const { faults = [] } = run.workspace ? await repoSkills(run.workspace.mirror) : {};
    if (faults.length > 0) await run.record(warning(`Some of the repo's skills are left out: ${faults.join("; ")}.`));
    return expandCommand(await pluginsOf(services, run), run.request, run.workspace !== undefined);
  },
});
