import { z } from "zod";
import { AppError, messageOf } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import { absolutePath } from "#engine/tools/paths.ts";
import { expandVariables, type Lookup } from "#platform/config/variables.ts";
import type { McpServer } from "../plugin.ts";
import { sandboxLookup } from "./variables.ts";

const MAX_SERVERS = 50;

const scalar = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
const texts = z.record(z.string(), scalar).default({});
const serverSchema = z.object({
  type: z.enum(["stdio", "http", "streamable-http", "sse"]).optional(),
  command: z.string().trim().optional(),
  args: z.array(scalar).default([]),
  cwd: z.string().optional(),
  env: texts,
  url: z.string().trim().optional(),
  headers: texts,
});

const expandValues = (record: Record<string, string>, lookup: Lookup): Record<string, string> =>
  Object.fromEntries(Object.entries(record).map(([key, text]) => [key, expandVariables(text, lookup)]));

function readServer(name: string, settings: unknown, mount: string, onServer: Lookup): McpServer {
  const { type, command, args, cwd, env, url, headers } = parseInput(serverSchema, settings);
  if (command) {
    const lookup = sandboxLookup(mount);
    return {
      name,
      type: "stdio",
      argv: [command, ...args].map((text) => expandVariables(text, lookup)),
      cwd: cwd && absolutePath(expandVariables(cwd, lookup)),
      env: { CLAUDE_PLUGIN_ROOT: mount, ...expandValues(env, lookup) },
    };
  }

  if (!url) throw new AppError("setup", "it needs a command or a url");
  const address = expandVariables(url, onServer);
  if (!/^https?:$/.test(URL.parse(address)?.protocol ?? ""))
    throw new AppError("setup", `${url} is not an HTTP address`);
  const sent = expandValues(headers, onServer);
  for (const [key, value] of Object.entries(sent))
    if (/[^\t -~]/.test(key + value))
      throw new AppError("setup", `the header ${key} holds a line break, a no-break space or another stray character`);
  return { name, type: type === "sse" ? "sse" : "http", url: address, headers: sent };
}

/** Parses the servers in one `.mcp.json`, with or without its outer `mcpServers` key. */
export function readServers(file: unknown, mount: string, onServer: Lookup): McpServer[] {
  const named = z.record(z.string(), z.unknown(), "its MCP settings must be an object, with a key for each server");
  const settings = parseInput(named, file ?? {});
  const { $schema: _, ...servers } = parseInput(named, settings.mcpServers ?? settings);
  if (Object.keys(servers).length > MAX_SERVERS)
    throw new AppError("setup", `it has more than ${MAX_SERVERS} MCP servers`);
  return Object.entries(servers).map(([name, server]) => {
    try {
      return readServer(name, server, mount, onServer);
    } catch (error) {
      throw new AppError("setup", `MCP server ${name}: ${messageOf(error)}`);
    }
  });
}
