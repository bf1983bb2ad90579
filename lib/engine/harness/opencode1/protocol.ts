// What the adapter and the plugin inside OpenCode 1 agree on.

import type { ToolCall } from "#engine/gate/policy.ts";
import type { WireName } from "#platform/config/blocks/providers.ts";
import type { RunData } from "../opencode/protocol.ts";

export const FORMAT = "opencode1";

/** OpenCode's own tools that stay, with their execution relayed. */
export const STOCK_TOOLS: readonly string[] = ["bash", "read", "write", "edit", "apply_patch", "glob", "grep"];

/** The tool that starts a subagent. */
export const TASK = "task";

/** Kept in the session's metadata. */
export type SessionData = Pick<RunData, "bearer" | "instructions">;

/**
 * OpenCode 1 fixes its models and tools when it first opens a directory, so each mix of them gets a directory of its
 * own, which stays empty. The plugin reads these from the host's stdin, one on each line.
 */
export interface Setup extends Pick<RunData, "workspace" | "tools"> {
  directory: string;
  wire: WireName;
  /** As OpenCode's config has it. */
  provider: { options: object; [field: string]: unknown };
  maxOutput: number;
  /** The name of the limit on output, where the API has its own. */
  maxTokensField?: string;
}

/** A tool's name and field in version 1, then in version 2. */
const TWINS = [
  { names: ["bash", "shell"] },
  { names: ["apply_patch", "patch"] },
  { names: [TASK, "subagent"], fields: ["subagent_type", "agent"] },
  ...["read", "write", "edit"].map((name) => ({ names: [name, name], fields: ["filePath", "path"] })),
];

function translate({ tool, input }: ToolCall, from: 0 | 1): ToolCall {
  const twin = TWINS.find(({ names }) => names[from] === tool);
  if (!twin) return { tool, input };
  const renamed = Object.entries(Object(input)).map(([key, value]) => [
    key === twin.fields?.[from] ? twin.fields[1 - from] : key,
    value,
  ]);
  return { tool: twin.names[1 - from] ?? tool, input: Object.fromEntries(renamed) };
}

/** The two versions' tools differ only in names, so the server reads the calls of both as version 2's. */
export const toVersion2 = (call: ToolCall): ToolCall => translate(call, 0);
export const toVersion1 = (call: ToolCall): ToolCall => translate(call, 1);
