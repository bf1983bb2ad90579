import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { notOneOf } from "#core/suggest.ts";
import { runSubagent } from "#engine/runs/attempt/subagent.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { tool } from "#engine/tools/tool.ts";
import { withListedName } from "./listed-name.ts";
import { findPrompt, type Prompt, shortName } from "./plugin.ts";

const ROLE =
  "You are a subagent, given one task by another agent. Your last message is all that it will see of your work.";

/**
 * Builds the tool that starts subagents. Each gets `tools` in addition to the workspace's tools, and `shared` in
 * addition to its own instructions.
 */
export function subagentTool(agents: readonly Prompt[], tools: readonly Tool[], shared: string | undefined): Tool {
  const names = agents.map((agent) => shortName(agents, agent));
  return tool({
    name: "plugin_agent",
    description: [
      "Hand a task to a specialist subagent, and wait for its answer. It shares your workspace, but not this conversation.",
      ...agents.map(({ description }, index) => `- ${names[index]}: ${description}`),
    ].join("\n"),
    needs: "none",
    input: z.object({
      agent: z.string(),
      prompt: z.string().min(1).describe("The task, with all that it needs to know"),
    }),
    forward: (input) => ({ tool: "plugin_agent", input: withListedName(agents, "agent", input) }),
    async run(context, { agent: name, prompt }) {
      const agent = names.includes(name) ? findPrompt(agents, name) : undefined;
      if (!agent) throw new AppError("not_found", notOneOf(name, "a subagent", "subagents", names));
      return runSubagent(context, {
        instructions: [agent.body, ROLE, shared].filter(Boolean).join("\n\n"),
        tools,
        prompt,
      });
    },
  });
}
