import { posix } from "node:path";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { notOneOf } from "#core/suggest.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { tool } from "#engine/tools/tool.ts";
import { withListedName } from "./listed-name.ts";
import { PluginFolder } from "./load/folder.ts";
import { findPrompt, type Plugin, type Prompt, pluginMountPath, shortName, skillText } from "./plugin.ts";

export function skillsText(skills: readonly Prompt[], hasWorkspace: boolean): string | undefined {
  if (skills.length === 0) return undefined;
  const line = (skill: Prompt): string =>
    `- ${shortName(skills, skill)}: ${skill.description}${hasWorkspace ? ` (${skill.folder}/SKILL.md)` : ""}`;
  const intro =
    "Skills hold instructions for a kind of task. When one fits, load it with the skill tool before you start.";
  return [intro, ...skills.map(line)].join("\n");
}

/** Reads one of a skill's files for an agent that has no sandbox. */
async function fileOf(plugins: readonly Plugin[], skill: Prompt, file: string): Promise<string> {
  const path = posix.resolve(skill.folder, file);
  const plugin = plugins.find(({ name }) => path.startsWith(`${pluginMountPath(name)}/`));
  const text =
    plugin &&
    (await PluginFolder.open(plugin.copy))
      .text(posix.relative(pluginMountPath(plugin.name), path))
      .catch(() => undefined);
  const found = await text;
  if (found === undefined) throw new AppError("not_found", `The skill has no text file ${file}.`);
  return found;
}

export function skillTool(plugins: readonly Plugin[], skills: readonly Prompt[], hasWorkspace: boolean): Tool {
  const name = z.string().describe("As the list of skills gives it");
  const file = z.string().optional().describe("Another of the skill's files, by its path from the skill's folder");
  return tool({
    name: "skill",
    description: "Load a skill's instructions",
    needs: "none",
    input: hasWorkspace ? z.object({ name }) : z.object({ name, file }),
    forward: (input) => ({ tool: "skill", input: withListedName(skills, "name", input) }),
    async run(_context, input: { name: string; file?: string }) {
      const names = skills.map((skill) => shortName(skills, skill));
      // Only the listed name has been checked against the permission rules.
      const skill = names.includes(input.name) ? findPrompt(skills, input.name) : undefined;
      if (!skill) throw new AppError("not_found", notOneOf(input.name, "a skill", "skills", names));
      if (input.file) return { output: await fileOf(plugins, skill, input.file) };
      return { output: skillText(skill, hasWorkspace) };
    },
  });
}
