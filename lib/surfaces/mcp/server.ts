import {
  type CallToolResult,
  createMcpHandler,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import { type Command, type Context, execute, type ProgressKind, publicCommands } from "#core/command.ts";
import { requireSimpleJson } from "#core/command-body.ts";
import { MAX_COMMAND_BYTES, readBody, toAppError } from "#core/http.ts";
import { logError } from "#core/log.ts";
import { didYouMean } from "#core/suggest.ts";
import { inputJsonSchema } from "#features/chat/arguments.ts";
import { summaryOf } from "#features/chat/help.ts";
import { toolName } from "#features/chat/reference.ts";
import { packageVersion } from "../http/version.ts";
import { ERROR_SCHEMA, loadResultSchemas } from "../result-schema.ts";

const INSTRUCTIONS =
  "Switchboard runs coding agents for a team. `ask` starts a run, and `runs_get` reads it. Every tool acts as the token's owner.";

function toTool(definition: Command, result: object): Tool {
  return {
    name: toolName(definition),
    description: summaryOf(definition),
    inputSchema: inputJsonSchema(definition) as Tool["inputSchema"],
    // Clients check an error's structured content against this too.
    outputSchema: { type: "object", anyOf: [result, ERROR_SCHEMA] },
  };
}

async function callTool(context: Context, definition: Command, input: unknown): Promise<CallToolResult> {
  try {
    const result = await execute(context, definition, input);
    const text = JSON.stringify(result);
    return {
      content: [{ type: "text", text }],
      structuredContent: JSON.parse(text),
      isError: definition.failed?.(result) ?? false,
    };
  } catch (error) {
    const { code, message } = toAppError(error);
    return {
      content: [{ type: "text", text: message }],
      structuredContent: { error: { code, message } },
      isError: true,
    };
  }
}

/**
 * Uses the SDK's low-level server, so that `execute` validates input and gives the same errors as on every other
 * surface.
 */
function createServer(context: Context): Server {
  const commands = publicCommands(context);
  const server = new Server(
    { name: "switchboard", version: packageVersion(context.env) },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler("tools/list", async () => {
    const resultOf = await loadResultSchemas();
    return { tools: commands.map((definition) => toTool(definition, resultOf(definition))) };
  });
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    const definition = commands.find((candidate) => toolName(candidate) === params.name);
    if (!definition) {
      const message = `There is no tool ${params.name}${didYouMean(params.name, commands.map(toolName))}`;
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
    }
    const progressToken = params._meta?.progressToken;
    let count = 0;
    const progress = (message: string, kind?: ProgressKind): void => {
      if (progressToken === undefined || kind === "status") return;
      const notification = { method: "notifications/progress", params: { progressToken, progress: ++count, message } };
      mcpReq.notify(notification).catch(logError("could not send progress"));
    };
    return callTool({ ...context, signal: mcpReq.signal, progress }, definition, params.arguments);
  });
  return server;
}

/**
 * Serves one MCP request. It keeps no session, so any node can handle any request, on the current protocol revision or
 * an older one.
 */
export async function serveMcp(context: Context, request: Request): Promise<Response> {
  const { url, method, headers, signal } = request;
  const body = method === "POST" ? await readBody(request, MAX_COMMAND_BYTES) : undefined;
  if (body) requireSimpleJson(body);
  const handler = createMcpHandler(() => createServer(context), { maxRequestBodySize: MAX_COMMAND_BYTES });
  return handler.fetch(new Request(url, { method, headers, signal, body: body as BodyInit | undefined }));
}
