import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { blackPng } from "./images.ts";

/**
 * Starts an HTTP MCP server, built on the official SDK, that requires a token. With `movedTo`, its address redirects
 * there. With `legacy: "reject"`, it speaks only the 2026 revision.
 */
export async function startTracker(token, tools = ["find", "close"], { movedTo, legacy } = {}) {
  const calls = [];
  const requests = [];
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: "tracker", version: "1" });
      for (const name of tools) {
        server.registerTool(
          name,
          { description: `${name} a ticket`, inputSchema: z.object({ id: z.number() }) },
          ({ id }) => {
            calls.push(name);
            return { content: [{ type: "text", text: `Ticket ${id}, for ${token}` }] };
          },
        );
      }
      server.registerTool("chart", { description: "Draw the tickets" }, () => ({
        content: [blackPng(2, 2), Buffer.from("<svg/>")].map((bytes) => ({
          type: "image",
          mimeType: "image/jpeg",
          data: bytes.toString("base64"),
        })),
      }));
      return server;
    },
    { legacy },
  );
  const http = createServer(async (request, response) => {
    const { method, headers } = request;
    requests.push(method);
    if (movedTo && request.url === "/mcp") return response.writeHead(307, { location: movedTo }).end();
    if (headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end("Bad token");
    const body = method === "POST" ? await buffer(request) : undefined;
    const answer = await handler.fetch(new Request(`http://${headers.host}${request.url}`, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  return {
    url: `http://127.0.0.1:${http.address().port}/mcp`,
    calls,
    requests,
    close: () => http.close().closeAllConnections(),
  };
}

/**
 * The source code of a stdio MCP server with no dependencies. The `quit` tool makes it exit. The `where` tool, and any
 * extra tools named on its command line, return its working directory and two environment variables.
 */
export const STDIO_SERVER = `
import { createInterface } from "node:readline";
const results = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "probe", version: "1" } }),
  "tools/list": () => ({ tools: ["where", "quit", ...process.argv.slice(2)].map((name) => ({ name, inputSchema: { type: "object" } })) }),
  "tools/call": ({ name }) => name === "quit" ? process.exit(3) : { content: [{ type: "text", text: [process.cwd(), process.env.LEVEL, process.env.MODEL_KEY].join() }] },
};
console.log("A banner that is not JSON");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: "No such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}`;
