import { Later } from "#core/deferred-map.ts";
import { type CallRef, callKey } from "#core/events.ts";
import type { Tool, ToolResult } from "#core/tool.ts";

declare module "#core/live-run.ts" {
  interface LiveRun {
    subagents: Subagents;
  }
}

declare module "#core/tool.ts" {
  interface Tool {
    /** The harness offers this one itself and does its work, once the gate has let it. */
    native?: boolean;
  }
}

/** A subagent runs inside its host. This joins what the gate decides about it to what the host reports of it. */
export class Subagents {
  /** By call: the gate has let it start. */
  readonly allowed: Later<void> = new Later();
  /** By call. */
  readonly results: Later<ToolResult> = new Later();
  /** By the subagent's own conversation: the call that started it. */
  readonly parents: Later<CallRef> = new Later();
}

export const subagentTool: Tool = {
  name: "subagent",
  description: "Hands a task to a subagent.",
  parameters: {},
  needs: "read",
  native: true,
  run({ run: { subagents }, call, signal }) {
    const result = subagents.results.at(callKey(call));
    signal.throwIfAborted();
    signal.addEventListener("abort", () => result.reject(signal.reason));
    subagents.allowed.at(callKey(call)).resolve();
    return result.promise;
  },
};
