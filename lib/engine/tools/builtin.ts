import { HARNESS } from "#engine/harness/harnesses.ts";
import { subagentTool } from "#engine/harness/subagents.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { bash } from "./bash.ts";
import { updateChecklist } from "./checklist.ts";
import { edit } from "./edit.ts";
import { read } from "./read.ts";
import { find, grep } from "./search.ts";
import type { Tool } from "./tool.ts";
import { webFetch } from "./web-fetch.ts";
import { withCheckpoints } from "./with-checkpoints.ts";
import { write } from "./write.ts";

export const WORKSPACE_TOOLS: readonly Tool[] = [bash, read, edit, write, find, grep].map(withCheckpoints);

/**
 * Every run gets all of these tools, so that the gate can explain a refusal. Harnesses offer the workspace tools only
 * to runs that have a workspace.
 */
export function builtinTools({ run, workspace }: RunContext): Tool[] {
  const hasSubagents = workspace && HARNESS[run.harness].hasSubagents;
  return [...(hasSubagents ? [subagentTool] : []), ...WORKSPACE_TOOLS, webFetch, updateChecklist];
}
