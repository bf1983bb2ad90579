// Stand-ins for the search services.
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { startSite } from "./sites.ts";

/** Starts an MCP server, built on the official SDK, with Exa's search tool. Without `key`, the free limit is used up. */
export async function startExa(key) {
  const queries = [];
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "exa-search-server", version: "1" });
    const inputSchema = z.strictObject({ query: z.string(), numResults: z.number().optional() });
    server.registerTool("web_search_exa", { inputSchema }, ({ query }) => {
      queries.push(query);
      const isError = query === "break";
      const text = isError ? "Search error (500)" : "Title: Sums\nURL: https://docs.test/sums\nHighlights:\nAdd them.";
      return { content: [{ type: "text", text }], isError };
    });
    return server;
  });
  const site = await startSite(async (request, response) => {
    const { method, headers, url } = request;
    const body = method === "POST" ? await buffer(request) : undefined;
    if (String(body).includes("tools/call") && headers["x-api-key"] !== key)
      return response
        .writeHead(429, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32000, message: "Free rate limit reached" } }));
    const answer = await handler.fetch(new Request(`http://${headers.host}${url}`, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  });
  return { ...site, queries };
}

/** Starts a SearXNG under `/searx`. As in a new instance, a format is refused until it is listed in `formats`. */
export async function startSearxng(formats = ["html"]) {
  const site = await startSite((request, response) => {
    const { pathname, searchParams } = new URL(request.url, site.url);
    const [query, format] = [searchParams.get("q"), searchParams.get("format") ?? "html"];
    const json = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (pathname !== "/searx/search") return response.writeHead(404).end();
    if (!formats.includes(format)) return response.writeHead(403).end("<h1>Forbidden</h1>");
    if (format === "html") return response.writeHead(200, { "content-type": "text/html" }).end("<html></html>");
    if (!query) return json(400, { error: "No query" });
    if (query.startsWith("!!")) return response.writeHead(302, { location: `${site.url}/elsewhere` }).end();
    const found = Array.from({ length: 20 }, (_, n) => ({
      url: `https://docs.test/${n}`,
      title: query,
      content: "Text",
    }));
    const failures = query === "blocked" ? [["google", "CAPTCHA"]] : [];
    json(200, { query, results: ["blocked", "nothing"].includes(query) ? [] : found, unresponsive_engines: failures });
  });
  return site;
}
