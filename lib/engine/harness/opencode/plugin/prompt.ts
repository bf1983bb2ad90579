import { WORKSPACE } from "#core/constants.ts";
import { asFields } from "#core/fields.ts";
import { BUILT_IN_TOOLS, type RunData, SUBAGENT } from "../protocol.ts";
import type { ModelContext } from "./context.ts";

/** Makes a system prompt of either OpenCode version describe the workspace, in place of the host's empty folder. */
export function describeWorkspaceInstead(text: string, hostFolder: string, hasRepo: boolean): string {
  return text
    .replaceAll(hostFolder, WORKSPACE)
    .replace("Is directory a git repo: no", `Is directory a git repo: ${hasRepo ? "yes" : "no"}`);
}

/** Also removes the advice about a temporary folder and a tool that the run does not have. */
function correctSystemPrompt(text: string, { workspace }: RunData): string {
  return describeWorkspaceInstead(text, process.cwd(), workspace)
    .replace(/^ *Prefer \S+ over generic system temporary.*\n/m, "")
    .replace(/^When you create a worktree .*$/m, "");
}

/** Returns a JSON schema without the named properties. */
export function without(schema: Record<string, unknown>, ...names: string[]): Record<string, unknown> {
  const kept = Object.entries(asFields(schema.properties)).filter(([name]) => !names.includes(name));
  return { ...schema, properties: Object.fromEntries(kept) };
}

/** Adapts a model request to its run, by setting the system prompt and the tools on offer. */
export function fitToRun(context: ModelContext, { run, isSubagent }: { run: RunData; isSubagent: boolean }): void {
  const builtIn = context.system
    .map((part) => ({ ...part, text: correctSystemPrompt(part.text, run) }))
    .filter(({ text }) => text !== "");
  context.system.splice(0, context.system.length, ...builtIn, { type: "text", text: run.instructions });

  for (const [name, offered] of Object.entries(context.tools)) {
    const runTool = run.tools.find((tool) => tool.name === name);
    if (runTool) Object.assign(offered, { description: runTool.description, input: runTool.parameters });
    else if (!run.workspace || !(BUILT_IN_TOOLS.includes(name) || (name === SUBAGENT && !isSubagent)))
      delete context.tools[name];
  }

  // Remove `background`, because nothing would send the notification that it promises. A command can use `&`.
  const { shell, subagent } = context.tools;
  if (shell) {
    shell.input = without(shell.input, "background");
    shell.description = shell.description
      .replace(/ Commands accept an optional timeout, background.*/, "")
      .replace("using sh", "using bash");
  }
  if (subagent) {
    subagent.input = without(subagent.input, "background", "model");
    subagent.description = subagent.description.replace(/^(Background mode|Use background) .*\n?/gm, "");
  }
}
