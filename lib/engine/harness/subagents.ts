import { DeferredMap } from "#core/deferred-map.ts";
import { type CallRef, callKey } from "#core/events.ts";
import { asFields } from "#core/fields.ts";
import type { ToolResult } from "#core/tool.ts";
import type { Tool } from "#engine/tools/tool.ts";

/** Connects the gate's decisions about subagents to the host's reports on them. Subagents run inside the host. */
export class Subagents {
  /** Resolves when the gate allows the subagent to start. Keyed by call. */
  readonly allowed: DeferredMap<void> = new DeferredMap();
  /** The name of the agent that was asked for, such as `explore`. Keyed by call. */
  readonly agents: Map<string, string> = new Map();
  /** The subagent's result. Keyed by call. */
  readonly results: DeferredMap<ToolResult> = new DeferredMap();
  /** The call that started the subagent. Keyed by the subagent's conversation id. */
  readonly parents: DeferredMap<CallRef> = new DeferredMap();
}

export const subagentTool: Tool = {
  name: "subagent",
  description: "Hands a task to a subagent.",
  parameters: {},
  needs: "read",
  native: true,
  run({ attempt: { subagents }, call, signal }, input) {
    subagents.agents.set(callKey(call), String(asFields(input).agent));
    const result = subagents.results.at(callKey(call));
    signal.throwIfAborted();
    signal.addEventListener("abort", () => result.reject(signal.reason));
    subagents.allowed.at(callKey(call)).resolve();
    return result.promise;
  },
};
