import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { AppError, messageOf } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { unknownAgentMessage } from "#platform/config/agents.ts";
import type { PluginConfig } from "#platform/config/blocks/plugins.ts";
import type { Config } from "#platform/config/load.ts";
import { readPlugin } from "./load/read.ts";
import { resolvePluginFolder } from "./load/source.ts";
import type { Plugin } from "./plugin.ts";

const copiesIn = ({ env }: Services): string => join(env.home, "plugins/copies");

const overlap = (candidate: Plugin, other: Plugin): boolean =>
  !candidate.for || !other.for || candidate.for.some((agent) => other.for?.includes(agent));

async function loadOne(services: Services, config: Config, entry: PluginConfig, earlier: Plugin[]): Promise<Plugin> {
  const unknownName = entry.agents?.find((agent) => !config.agents.has(agent));
  if (unknownName) throw new AppError("setup", unknownAgentMessage(unknownName, config.agents.keys()));
  const plugin = await readPlugin(config, entry, await resolvePluginFolder(services, entry), copiesIn(services));
  for (const other of earlier.filter((candidate) => overlap(candidate, plugin))) {
    if (other.name === plugin.name) throw new AppError("setup", `another plugin is named ${plugin.name} too`);
    const duplicate = plugin.servers.find(({ name }) => other.servers.some((server) => server.name === name));
    if (duplicate)
      throw new AppError(
        "setup",
        `${other.name} has an MCP server named ${duplicate.name} too. Leave one out with \`only\``,
      );
  }
  return plugin;
}

async function loadAll(services: Services, config: Config): Promise<Plugin[]> {
  const plugins: Plugin[] = [];
  const errors: string[] = [];
  for (const entry of config.plugins) {
    const source = [entry.git?.replace(/\/\/[^/]*@/, "//"), entry.path].filter(Boolean).join(" ");
    await loadOne(services, config, entry, plugins).then(
      (plugin) => plugins.push(plugin),
      (error) => errors.push(`The plugin ${source} cannot be loaded: ${messageOf(error).replace(/\.$/, "")}.`),
    );
  }
  if (errors.length > 0) throw new AppError("setup", errors.join("\n"));
  return plugins;
}

const loaded = new WeakMap<Config, Promise<Plugin[]>>();

/** Returns every plugin, cached until config.yaml is reloaded. After an error, the next call tries again. */
export function allPlugins(services: Services): Promise<Plugin[]> {
  const config = services.config.current;
  let plugins = loaded.get(config);
  if (!plugins) {
    plugins = loadAll(services, config);
    loaded.set(config, plugins);
    plugins.catch(() => loaded.delete(config));
  }
  return plugins;
}

/** Returns an agent's plugins, including those configured for the built-in agent that it extends. */
export async function pluginsFor(services: Services, agent: string, base: string): Promise<Plugin[]> {
  return (await allPlugins(services)).filter((plugin) => isOfferedTo(plugin, [agent, base]));
}

export function isOfferedTo(plugin: Plugin, agents: readonly string[]): boolean {
  return plugin.for?.some((name) => agents.includes(name)) ?? true;
}

/** Deletes unused plugin copies. Call this only before any run starts, while no sandbox has a copy mounted. */
export async function dropOldCopies(services: Services, plugins: readonly Plugin[]): Promise<void> {
  const parent = copiesIn(services);
  for (const name of await readdir(parent).catch(() => [])) {
    if (!plugins.some(({ copy }) => copy === join(parent, name))) await rm(join(parent, name), { recursive: true });
  }
}
