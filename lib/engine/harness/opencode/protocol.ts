// Names and types shared by the adapter and the plugin inside OpenCode.
import type { Image } from "#core/tool.ts";
import type { ConversationSpec } from "../contract.ts";

export const PLUGIN_ID = "switchboard";
export const PROVIDER = "switchboard";

/** The built-in OpenCode tools that we keep. Their calls are relayed to the gate. */
export const BUILT_IN_TOOLS: readonly string[] = ["shell", "read", "write", "edit", "patch", "glob", "grep"];

/** The only tool that OpenCode runs itself. */
export const SUBAGENT = "subagent";

export const dataUrl = ({ mime, data }: Image): string => `data:${mime};base64,${data}`;

/** The run's data, kept in the session's metadata, which subagents inherit. */
export type RunData = Pick<
  ConversationSpec,
  "bearer" | "instructions" | "subagentInstructions" | "workspace" | "tools" | "maxCommandMinutes"
>;

/** The models and tools that a conversation needs, which the running server may not have yet. */
export interface Registration {
  models: { id: string }[];
  tools: string[];
}
