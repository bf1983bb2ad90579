import * as pi from "@earendil-works/pi-coding-agent";
import type { ToolResult } from "#core/tool.ts";
import type { ConversationSpec } from "../../contract.ts";

type Relay = (call: { tool: string; callId: string; input: unknown }, signal?: AbortSignal) => Promise<ToolResult>;

const BUILT_IN_TOOLS = [
  pi.createReadToolDefinition,
  pi.createBashToolDefinition,
  pi.createEditToolDefinition,
  pi.createWriteToolDefinition,
  pi.createGrepToolDefinition,
  pi.createFindToolDefinition,
].map((create) => create(process.cwd()));

/** Returns pi's built-in tools and the run's other tools, all of which execute through the relay. */
export function relayedTools({ workspace, tools }: ConversationSpec, relay: Relay): pi.ToolDefinition[] {
  const offered = [
    ...(workspace ? BUILT_IN_TOOLS : []),
    ...tools.map((tool) => ({ ...tool, label: tool.name })),
  ] as pi.ToolDefinition[];
  return offered.map((tool) => ({
    ...tool,
    executionMode: "sequential",
    async execute(callId, input, signal) {
      const { output, isError, images = [] } = await relay({ tool: tool.name, callId, input }, signal);
      const pictures = images.map(({ mime, data }) => ({ type: "image" as const, mimeType: mime, data }));
      return { content: [{ type: "text", text: output }, ...pictures], details: undefined, isError };
    },
  }));
}
