import { type RunData, STOCK_TOOLS } from "../protocol.ts";
import type { ModelContext } from "./context.ts";

/** OpenCode describes its own empty folder, and recommends a tool that is gone. */
function corrected(text: string, { workspace }: RunData): string {
  return text
    .replace("Is directory a git repo: no", `Is directory a git repo: ${workspace ? "yes" : "no"}`)
    .replace(/^ *Prefer \S+ over generic system temporary.*\n/m, "")
    .replace(/^When you create a worktree .*$/m, "");
}

/** Fits one model request to its run: the prompt, and which of the server's tools it is offered. */
export function fitToRun(context: ModelContext, run: RunData): void {
  const stock = context.system
    .map((part) => ({ ...part, text: corrected(part.text, run) }))
    .filter(({ text }) => text !== "");
  context.system.splice(0, context.system.length, ...stock, { type: "text", text: run.instructions });

  for (const [name, offered] of Object.entries(context.tools)) {
    const own = run.tools.find((tool) => tool.name === name);
    if (own) Object.assign(offered, { description: own.description, input: own.parameters });
    else if (!run.workspace || !STOCK_TOOLS.includes(name)) delete context.tools[name];
  }

  // Nothing would send the notification that `background` promises. `command &` does the job.
  const { shell } = context.tools;
  if (!shell) return;
  const { background: _, ...properties } = shell.input.properties as Record<string, unknown>;
  shell.input = { ...shell.input, properties };
  shell.description = shell.description
    .replace(/ Commands accept an optional timeout, background.*/, "")
    .replace("using sh", "using bash");
}
