import { ofType, type RunEvent } from "#core/events.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { askUser } from "./ask-user.ts";
import { submitPlan } from "./submit-plan.ts";
import type { Tool } from "./tool.ts";

/** Returns the tools that wait for a person. One at an attached terminal is simply asked in the reply. */
export function askingTools({ run, attempt }: RunContext, events: readonly RunEvent[]): Tool[] {
  // A conversation's tools are fixed when it opens, and a person may switch a writing run to plan mode later. A run that
  // resumes with its plan approved still has that call to finish.
  const plans =
    run.preset.identity === "write" ||
    attempt.mode === "plan" ||
    ofType(events, "tool_call").some(({ tool }) => tool === submitPlan.name);
  return [...(run.kind === "attached" ? [] : [askUser]), ...(plans ? [submitPlan] : [])];
}
