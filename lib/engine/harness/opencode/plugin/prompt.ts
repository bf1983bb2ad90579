import { WORKSPACE } from "#core/constants.ts";
import { subagentMayUse } from "#engine/tools/kinds.ts";
import { correctSchema, correctText } from "../../corrections.ts";
import { BUILT_IN_TOOLS, type RunData, SUBAGENT } from "../protocol.ts";
import type { ModelContext } from "./context.ts";

/** Corrects a system prompt of either OpenCode version, which describes the host's empty folder as the workspace. */
export function correctSystemPrompt(text: string, hostFolder: string, hasRepo: boolean): string {
  const corrected = correctText(text);
  if (!hasRepo) return corrected.replace(/^Here is some useful information about the environment.*?<\/env>/ms, "");
  return corrected
    .replaceAll(hostFolder, WORKSPACE)
    .replace(/^( *Workspace root folder:).*/m, `$1 ${WORKSPACE}`)
    .replace("Is directory a git repo: no", "Is directory a git repo: yes");
}

/** Adapts a model request to its run, by setting the system prompt and the tools on offer. */
export function fitToRun(context: ModelContext, { run, isSubagent }: { run: RunData; isSubagent: boolean }): void {
  const builtIn = context.system
    .map((part) => ({ ...part, text: correctSystemPrompt(part.text, process.cwd(), run.workspace) }))
    .filter(({ text }) => text.trim() !== "");
  const text = isSubagent ? run.subagentInstructions : run.instructions;
  context.system.splice(0, context.system.length, ...builtIn, { type: "text", text });

  for (const [name, offered] of Object.entries(context.tools)) {
    const runTool = run.tools.find((tool) => tool.name === name);
    const isBuiltIn = run.workspace && (BUILT_IN_TOOLS.includes(name) || name === SUBAGENT);
    if (!(runTool || isBuiltIn) || (isSubagent && !subagentMayUse(context.agent, name))) delete context.tools[name];
    else {
      offered.description = runTool?.description ?? correctText(offered.description);
      offered.input = runTool?.parameters ?? correctSchema(offered.input, run.maxCommandMinutes);
    }
  }
}
