import type { AuthProvider } from "@modelcontextprotocol/client";
import type { McpServer } from "../plugin.ts";

/** A server that is reached over HTTP. `auth` supplies a bearer token for each request. */
export type RemoteServer = Exclude<McpServer, { type: "stdio" }> & { auth?: AuthProvider };

/** A tool as its MCP server describes it. */
export type ListedTool = { name: string; description: string; inputSchema: Record<string, unknown> };
