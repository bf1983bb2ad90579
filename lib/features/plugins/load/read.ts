import { basename, posix } from "node:path";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { describeProblem, problemsOf, zodMessages } from "#core/input.ts";
import { PLUGIN_PARTS, type PluginConfig } from "#platform/config/blocks/plugins.ts";
import type { Config } from "#platform/config/load.ts";
import { type McpServer, type Plugin, type Prompt, pluginMountPath } from "../plugin.ts";
import { PluginFolder } from "./folder.ts";
import { readPrompt } from "./markdown.ts";
import { readServers } from "./servers.ts";
import { remoteServerLookup } from "./variables.ts";

const MANIFEST = ".claude-plugin/plugin.json";

const listOf = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => [value ?? []].flat(), z.array(item));

const manifestSchema = z.object({
  name: z
    .string()
    .trim()
    .regex(/^\w[\w.-]{0,63}$/, "use letters, digits, ., - and _"),
  version: z.coerce.string().nullish(),
  skills: listOf(z.string()),
  agents: listOf(z.string()),
  commands: listOf(z.string()),
  mcpServers: listOf(z.unknown()),
  hooks: z.unknown().optional(),
  rules: z.unknown().optional(),
});
type Manifest = z.output<typeof manifestSchema>;

async function readManifest(folder: PluginFolder, defaultName: string): Promise<Manifest> {
  const fields = z
    .looseObject({})
    .catch({})
    .parse(await folder.settings(MANIFEST));
  const parsed = manifestSchema.safeParse(
    { name: defaultName.replace(/[^\w.-]+/g, "-"), ...fields },
    { error: zodMessages },
  );
  if (parsed.success) return parsed.data;
  throw new AppError("setup", `${MANIFEST}: ${problemsOf(parsed.error).map(describeProblem).join("; ")}`);
}

/** Throws if the plugin has hooks or rules. Ignoring them silently would drop a guard that its author relies on. */
async function refuseUnsupported(folder: PluginFolder, manifest: Manifest): Promise<void> {
  const unsupported: string[] = [];
  for (const part of ["hooks", "rules"] as const)
    if (manifest[part] || (await folder.filesIn(part)).length > 0) unsupported.push(part);
  if (unsupported.length === 0) return;
  throw new AppError(
    "setup",
    `it keeps ${unsupported.join(" and ")}, which Switchboard does not run. To use the rest, narrow it with \`only: [${PLUGIN_PARTS.join(", ")}]\``,
  );
}

async function readPrompts(
  folder: PluginFolder,
  manifest: Manifest,
  part: "skills" | "agents" | "commands",
): Promise<Prompt[]> {
  const files = new Set(await folder.filesIn(part));
  for (const path of manifest[part]) {
    const found = await folder.filesIn(path);
    if (found.length === 0) throw new AppError("setup", `${MANIFEST}: ${part}: the plugin has no ${path}`);
    for (const file of found) files.add(file);
  }

  const mount = pluginMountPath(manifest.name);
  const prompts = new Map<string, Prompt>();
  for (const file of files) {
    if (!(part === "skills" ? /(^|\/)SKILL\.md$/i : /(?<!README)\.md$/i).test(file)) continue;
    const home = posix.join(mount, posix.dirname(file));
    const fileName = part === "skills" ? basename(home) : basename(file).slice(0, -".md".length);
    const text = (await folder.text(file))
      .replace(/\$\{CLAUDE_PLUGIN_ROOT\}/g, mount)
      .replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => home);
    const read = readPrompt(file, text, fileName);
    // A command is named after its file, prefixed with its folder's name if two would clash.
    const baseName = part === "commands" ? fileName : read.name;
    const name = prompts.has(baseName) ? `${basename(home)}:${baseName}` : baseName;
    if (prompts.has(name)) throw new AppError("setup", `${file}: another of its ${part} is named ${baseName} too`);
    // Claude Code names a file in a subfolder after both, as in `plugin:review:security`.
    const byPath = file
      .replace(/\/SKILL\.md$|\.md$/i, "")
      .replace(`${part}/`, "")
      .replaceAll("/", ":");
    const aliases = [...read.aliases, read.name, byPath];
    prompts.set(name, { ...read, name, aliases, id: `${manifest.name}:${name}`, folder: home });
  }
  return [...prompts.values()];
}

async function serverFiles(folder: PluginFolder, manifest: Manifest, isUsed: boolean): Promise<unknown[]> {
  const files = [];
  for (const item of new Set([".mcp.json", ...manifest.mcpServers])) {
    const reading = typeof item === "string" ? folder.settings(item) : Promise.resolve(item);
    const file = await (isUsed ? reading : reading.catch(() => {}));
    if (isUsed && file === undefined && item !== ".mcp.json")
      throw new AppError("setup", `${MANIFEST}: mcpServers: the plugin has no ${item}`);
    files.push(file);
  }
  return isUsed ? files : [];
}

/** Reads a folder in Claude Code's layout, and copies it into `copies` for sandboxes to mount. */
export async function readPlugin(config: Config, entry: PluginConfig, path: string, copies: string): Promise<Plugin> {
  const folder = await PluginFolder.open(path);
  const manifest = await readManifest(folder, basename(entry.git && !entry.path ? entry.git : path, ".git"));
  if (!entry.only) await refuseUnsupported(folder, manifest);

  const uses = (part: (typeof PLUGIN_PARTS)[number]): boolean => entry.only?.includes(part) ?? true;
  const prompts = async (part: "skills" | "agents" | "commands"): Promise<Prompt[]> =>
    uses(part) ? readPrompts(folder, manifest, part) : [];
  const { name, version } = manifest;
  // Read these even when MCP is not used, because reading a settings file is what excludes it from the copy.
  const files = await serverFiles(folder, manifest, uses("mcp"));
  const variables = remoteServerLookup(config, entry.mcpEnv ?? []);
  const servers = new Map<string, McpServer>(
    files.flatMap((file) => readServers(file, pluginMountPath(name), variables)).map((server) => [server.name, server]),
  );
  const parts = {
    skills: await prompts("skills"),
    agents: await prompts("agents"),
    commands: await prompts("commands"),
    servers: [...servers.values()],
  };
  if (Object.values(parts).flat().length === 0) {
    const wanted = (entry.only ?? PLUGIN_PARTS).join(", ");
    throw new AppError(
      "setup",
      `it has none of: ${wanted}. Name the folder that holds skills/, agents/, commands/ or .mcp.json`,
    );
  }
  return { name, version: version ?? undefined, for: entry.agents, ...parts, copy: await folder.copyInto(copies) };
}
