import * as pi from "@earendil-works/pi-coding-agent";
import { serialByKey } from "#core/serial.ts";
import type { ToolResult } from "#core/tool.ts";
import { onlyReads } from "#engine/tools/kinds.ts";
import type { ConversationSpec } from "../../contract.ts";
import { correctSchema, correctText } from "../../corrections.ts";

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
export function relayedTools(
  { workspace, tools, maxCommandMinutes }: ConversationSpec,
  relay: Relay,
): pi.ToolDefinition[] {
  const builtIn = (workspace ? BUILT_IN_TOOLS : []).map((tool) => ({
    ...tool,
    description: correctText(tool.description),
    promptGuidelines: tool.promptGuidelines?.map(correctText).filter(Boolean),
    parameters: correctSchema(tool.parameters, maxCommandMinutes),
  }));
  const offered = [...builtIn, ...tools.map((tool) => ({ ...tool, label: tool.name }))] as pi.ToolDefinition[];
  // pi would run a whole step in sequence if one of its calls had to, so the calls are put in order here instead.
  const enqueue = serialByKey();
  return offered.map((tool) => ({
    ...tool,
    executionMode: "parallel",
    async execute(callId, input, signal) {
      const queue = tool.name === "plugin_agent" ? `subagent ${callId}` : "step";
      const send = (): Promise<ToolResult> => relay({ tool: tool.name, callId, input }, signal);
      const { output, isError, images = [] } = await enqueue(queue, send, { shared: onlyReads(tool.name) });
      const pictures = images.map(({ mime, data }) => ({ type: "image" as const, mimeType: mime, data }));
      return { content: [{ type: "text", text: output }, ...pictures], details: undefined, isError };
    },
  }));
}
