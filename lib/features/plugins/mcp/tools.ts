import { hash } from "node:crypto";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { z } from "zod";
import { firstBytes } from "#core/cut.ts";
import { messageOf } from "#core/errors.ts";
import { warning } from "#core/events.ts";
import type { ToolResult } from "#core/tool.ts";
import { withPlainSchema } from "#engine/models/tool-schema.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { MAX_BYTES, withNote } from "#engine/tools/output.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { withCheckpoints } from "#engine/tools/with-checkpoints.ts";
import { mask } from "#platform/record/mask.ts";
import { prepareImage } from "#platform/record/prepare-image.ts";
import type { McpServer } from "../plugin.ts";
import { Connection, listTools } from "./connection.ts";
import type { ListedTool } from "./types.ts";

const toolArguments = z.looseObject({}).catch({});
const CALL_MS = 10 * 60_000;
/** OpenAI rejects a request with more than 128 tools, and the run's built-in tools count too. */
const MAX_TOOLS = 100;
/** The longest tool name that every provider accepts. */
const MAX_NAME_CHARACTERS = 64;

/** Names an MCP tool as Claude Code does, so that the tool names in a plugin's prompts still match. */
export function toolName(server: string, tool: string): string {
  const wanted = `mcp__${server}__${tool}`;
  const name = wanted.replace(/[^\w-]/g, "_");
  if (name === wanted && name.length <= MAX_NAME_CHARACTERS) return name;
  return `${name.slice(0, MAX_NAME_CHARACTERS - 7)}_${hash("sha256", wanted).slice(0, 6)}`;
}

async function toResult({ content = [], structuredContent, isError }: CallToolResult): Promise<ToolResult> {
  const images = [];
  const problems: string[] = [];
  for (const part of content.filter((part) => part.type === "image")) {
    try {
      images.push(await prepareImage(Buffer.from(part.data, "base64"), "An image was left out: it"));
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  const texts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource") return "text" in part.resource ? part.resource.text : `[${part.resource.uri}]`;
    return part.type === "resource_link" ? `[${part.uri}]` : `[${part.mimeType}]`;
  });
  // Mask the output, because a server may echo the credential header that it was sent.
  const bytes = Buffer.from(mask(texts.join("\n") || JSON.stringify(structuredContent) || "(no output)"));
  const note =
    bytes.length > MAX_BYTES
      ? `Only the first ${MAX_BYTES} of ${bytes.length} bytes are shown. Ask for less.`
      : undefined;
  return {
    output: [note, ...new Set(problems)].reduce<string>(withNote, firstBytes(bytes, MAX_BYTES).toString()),
    isError,
    images,
  };
}

export function toTool(connection: Connection, { name, description, inputSchema }: ListedTool): Tool {
  const { $schema: _, ...schema } = inputSchema;
  const { server } = connection;
  return {
    name: toolName(server.name, name),
    ...withPlainSchema(description, schema),
    needs: "none",
    remote: server.type !== "stdio",
    async run({ signal }, input) {
      const call = { name, arguments: toolArguments.parse(input) };
      return toResult(await connection.use((client) => client.callTool(call, { signal, timeout: CALL_MS })));
    },
  };
}

/** Returns a server's tools as relayed tools. If it is unreachable, records a warning and returns no tools. */
async function toolsOf(context: RunContext, server: McpServer): Promise<Tool[]> {
  const connection = new Connection(context, server);
  const listing = connection.use((client) => listTools(client, context.attempt.signal));
  const tools = await listing.catch(async (error) => {
    context.attempt.signal.throwIfAborted();
    await context.attempt.record(warning(`${messageOf(error)}\nThis run goes on without its tools.`));
    return [];
  });
  return tools.map((listed) => withCheckpoints(toTool(connection, listed)));
}

/** Keeps up to `room` items, taking from each list in turn so that a long list cannot crowd out the others. */
export function fairShare<Item>(lists: readonly Item[][], room: number): Item[][] {
  const places = lists.flatMap((list) => list.map((item, place) => ({ item, place })));
  const kept = new Set(
    places
      .sort((a, b) => a.place - b.place)
      .slice(0, room)
      .map(({ item }) => item),
  );
  return lists.map((list) => list.filter((item) => kept.has(item)));
}

export async function relayedTools(context: RunContext, servers: readonly McpServer[]): Promise<Tool[]> {
  const listed = await Promise.all(servers.map((server) => toolsOf(context, server)));
  const offered = fairShare(listed, MAX_TOOLS);
  for (const [index, { length }] of offered.entries()) {
    if (length === listed[index]?.length) continue;
    const text = `A run gets up to ${MAX_TOOLS} MCP tools, so only the first ${length} of ${servers[index]?.name} are offered.`;
    await context.attempt.record(warning(text));
  }
  return [...new Map(offered.flat().map((tool) => [tool.name, tool])).values()];
}
