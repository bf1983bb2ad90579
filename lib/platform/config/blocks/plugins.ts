import { z } from "zod";
import { name, variableName } from "./fields.ts";

export const PLUGIN_PARTS = ["skills", "agents", "commands", "mcp"] as const;

const plugin = z
  .strictObject({
    path: z.string().trim().min(1).optional().describe("The plugin's folder, relative to config.yaml or inside `git`"),
    git: z.string().trim().min(1).optional().describe("The address of a git repo that holds it"),
    commit: z
      .string("expected a commit's full id, in quotes if it is all digits")
      .trim()
      .toLowerCase()
      .regex(/^[0-9a-f]{40}$/, "expected a commit's full id, since a branch or a tag can move")
      .optional()
      .describe("The full id of the commit to use. Required with `git`"),
    tokenEnv: variableName.optional().describe("The variable that holds a token for `git`"),
    sshKeyFile: z.string().optional().describe("The path of an SSH key for `git`"),
    mcpEnv: z
      .array(variableName)
      .optional()
      .describe("The variables that its HTTP MCP servers may be sent. By default, none"),
    only: z.array(z.enum(PLUGIN_PARTS)).min(1).optional().describe("The parts to use. By default, all"),
    agents: z
      .array(name)
      .min(1)
      .optional()
      .describe("The agents that get it. A built-in agent includes those that extend it. By default, all"),
  })
  .superRefine(({ path, git, commit }, context) => {
    const report = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if (git && !commit) report("commit", "required, to pin the plugin to one commit of its repo");
    if (commit && !git) report("git", "required with commit");
    if (!git && !path) report("path", "give a path, or git and commit");
    if (!git && path?.includes("://")) report("path", "an address goes in git, with a commit");
  });

export const pluginsBlock = z
  .array(plugin)
  .default([])
  .describe("Plugins, which add skills, subagents, commands and MCP servers");
export type PluginConfig = z.output<typeof plugin>;
