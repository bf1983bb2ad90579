import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { readLimited } from "#core/read-limited.ts";
import { headline } from "#core/text.ts";
import type { SearchSettings } from "#platform/config/blocks/search.ts";

const EXA_URL = "https://mcp.exa.ai/mcp";
const MAX_RESULTS = 8;
const MAX_RESPONSE_BYTES = 4 * MIB;

interface Search {
  query: string;
  /** Exa also answers without a key, up to a limit. */
  exaKey?: string;
  signal: AbortSignal;
}

async function searchExa(url: string, { query, exaKey, signal }: Search): Promise<string> {
  const { callOnce } = await import("#features/plugins/mcp/connection.ts");
  const headers: Record<string, string> = exaKey ? { "x-api-key": exaKey.trim() } : {};
  const call = { name: "web_search_exa", arguments: { query, numResults: MAX_RESULTS } };
  const { content, isError } = await callOnce({ name: "exa", type: "http", url, headers }, call, signal);
  const text = content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
  if (isError) throw new Error(text);
  return text;
}

const searxngResponse = z.object({
  results: z.array(z.object({ url: z.string().nullish(), title: z.string().nullish(), content: z.string().nullish() })),
  unresponsive_engines: z.array(z.array(z.string())).catch([]),
});

async function searchSearxng(base: string, { query, signal }: Search): Promise<string> {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/search)?\/*$/, "/search");
  url.searchParams.set("q", query);
  url.searchParams.set("format", "json");
  // A query that starts with `!!` is answered with a redirect to another site, which the egress rules have not seen.
  const response = await fetch(url, { signal, redirect: "manual", headers: { accept: "application/json" } });
  const { bytes } = await readLimited(response.body, MAX_RESPONSE_BYTES);
  if (response.status === 403)
    throw new AppError("setup", "SearXNG answered 403. An admin must add json to search.formats in its settings.yml.");
  if (!response.ok) throw new Error(`it answered ${response.status}.`);
  if (!response.headers.get("content-type")?.includes("json")) throw new Error("search.url is not a SearXNG instance.");

  const { results, unresponsive_engines: failures } = searxngResponse.parse(JSON.parse(String(bytes)));
  if (results.length === 0 && failures.length > 0)
    throw new Error(`it found nothing, and some engines failed (${failures.map((f) => f.join(": ")).join(", ")}).`);
  return results
    .filter((result) => result.url)
    .slice(0, MAX_RESULTS)
    .map((result) => [result.title, result.url, headline(result.content ?? "", 1000)].filter(Boolean).join("\n"))
    .join("\n\n");
}

/** Returns the results as text, which is empty if there are none. */
export function searchWith({ provider, url = EXA_URL }: SearchSettings, search: Search): Promise<string> {
  return provider === "exa" ? searchExa(url, search) : searchSearxng(url, search);
}
