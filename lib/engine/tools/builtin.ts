import { serialByKey } from "#core/serial.ts";
import { HARNESS } from "#engine/harness/harnesses.ts";
import { subagentTool } from "#engine/harness/subagents.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { CHANGING_TOOLS } from "#machine/workspace/restore.ts";
import { bash } from "./bash.ts";
import { updateChecklist } from "./checklist.ts";
import { edit } from "./edit.ts";
import { read } from "./read.ts";
import { find, grep } from "./search.ts";
import type { Tool } from "./tool.ts";
import { webFetch } from "./web-fetch.ts";
import { write } from "./write.ts";

const enqueueEdit = serialByKey();

function withCheckpoints(tool: Tool): Tool {
  if (!CHANGING_TOOLS.includes(tool.name)) return tool;
  return {
    ...tool,
    run(context, input) {
      const perform = (): ReturnType<Tool["run"]> => tool.run(context, input);
      // An edit reads a file and then writes it, so a subagent's edit in between would be lost.
      const work = tool === bash ? perform : (): ReturnType<Tool["run"]> => enqueueEdit(context.run.id, perform);
      return context.workspace?.change(context.call, work) ?? work();
    },
  };
}

export const WORKSPACE_TOOLS: readonly Tool[] = [bash, read, edit, write, find, grep].map(withCheckpoints);

/**
 * Every run gets all of these tools, so that the gate can explain a refusal. Harnesses offer the workspace tools only
 * to runs that have a workspace.
 */
export function builtinTools({ run, workspace }: RunContext): Tool[] {
  const hasSubagents = workspace && HARNESS[run.harness].hasSubagents;
  return [...(hasSubagents ? [subagentTool] : []), ...WORKSPACE_TOOLS, webFetch, updateChecklist];
}
