// What the adapter and the plugin inside OpenCode agree on.
import type { ToolSpec } from "#core/tool.ts";

export const PLUGIN_ID = "switchboard";
export const PROVIDER = "switchboard";

/** OpenCode's own tools that stay, with their execution relayed. */
export const STOCK_TOOLS: readonly string[] = ["shell", "read", "write", "edit", "patch", "glob", "grep"];

/** The one tool whose work OpenCode does itself. */
export const SUBAGENT = "subagent";

/** Kept in the session's metadata, which subagents inherit. */
export interface RunData {
  bearer: string;
  instructions: string;
  workspace: boolean;
  tools: ToolSpec[];
}

/** What a conversation needs that the running server may not have yet. */
export interface Registration {
  models: { id: string }[];
  tools: string[];
}
