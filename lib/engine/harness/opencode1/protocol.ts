// Names and types shared by the adapter and the plugin inside OpenCode 1.

import { asFields } from "#core/fields.ts";
import type { ToolCall } from "#engine/gate/policy.ts";
import type { ApiFormatName } from "#platform/config/blocks/providers.ts";
import type { RunData } from "../opencode/protocol.ts";

export const FORMAT = "opencode1";

/** The built-in OpenCode tools that we keep. Their calls are relayed to the gate. */
export const BUILT_IN_TOOLS: readonly string[] = ["bash", "read", "write", "edit", "apply_patch", "glob", "grep"];

/** The tool that starts a subagent. */
export const TASK = "task";

/** Kept in the session's metadata. */
export type SessionData = Pick<RunData, "bearer" | "instructions" | "subagentInstructions">;

/**
 * The models and tools of one directory. OpenCode 1 fixes them when it first opens a directory, so each combination
 * gets its own empty directory. The plugin reads one setup per line from the host's stdin.
 */
export interface DirectorySetup extends Pick<RunData, "workspace" | "tools" | "maxCommandMinutes"> {
  directory: string;
  wire: ApiFormatName;
  /** The provider, in the format of OpenCode's config. */
  provider: { options: object; [field: string]: unknown };
  maxOutput: number;
  /** The request field for the output limit, if the API uses its own name for it. */
  maxTokensField?: string;
}

/** A tool's name and field in version 1, then in version 2. */
const EQUIVALENTS = [
  { names: ["bash", "shell"] },
  { names: ["apply_patch", "patch"] },
  { names: [TASK, "subagent"], fields: ["subagent_type", "agent"] },
  ...["read", "write", "edit"].map((name) => ({ names: [name, name], fields: ["filePath", "path"] })),
];

function translate({ tool, input }: ToolCall, from: 0 | 1): ToolCall {
  const equivalent = EQUIVALENTS.find(({ names }) => names[from] === tool);
  if (!equivalent) return { tool, input };
  const renamed = Object.entries(asFields(input)).map(([key, value]) => [
    key === equivalent.fields?.[from] ? equivalent.fields[1 - from] : key,
    value,
  ]);
  return { tool: equivalent.names[1 - from] ?? tool, input: Object.fromEntries(renamed) };
}

/** The two versions' tools differ only in names, so our server reads all calls in version 2's form. */
export const toVersion2 = (call: ToolCall): ToolCall => translate(call, 0);
export const toVersion1 = (call: ToolCall): ToolCall => translate(call, 1);
