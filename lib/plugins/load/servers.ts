import { z } from "zod";
import { type Config, secretOf } from "#config/load.ts";
import { Fault } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import { WORKSPACE } from "#core/words.ts";
import { BUILTIN } from "#models/builtin.ts";
import { addSecret } from "#record/mask.ts";
import { absolutePath } from "#tools/paths.ts";
import type { McpServer } from "../plugin.ts";

const texts = z.record(z.string(), z.coerce.string()).default({});
const serverSchema = z.object({
  type: z.enum(["stdio", "http", "streamable-http", "sse"]).optional(),
  command: z.string().optional(),
  args: z.array(z.coerce.string()).default([]),
  cwd: z.string().optional(),
  env: texts,
  url: z.string().optional(),
  headers: texts,
});

const OWN_VARIABLE = /^(SWITCHBOARD_|SLACK_(BOT|APP|SIGNING)_|GITHUB_(TOKEN$|APP_|WEBHOOK_)|DATABASE_URL$)/;

/** A plugin chooses where its headers go, so it may not name a credential that is meant for anything else. */
function isReserved({ providers, repos, plugins }: Config, variable: string): boolean {
  const named = [
    ...[...BUILTIN.values(), ...Object.values(providers)].map(({ apiKeyEnv }) => apiKeyEnv),
    ...Object.values(repos).flatMap(({ tokenEnv, setupEnv }) => [tokenEnv, ...(setupEnv ?? [])]),
    ...plugins.map(({ tokenEnv }) => tokenEnv),
  ];
  return OWN_VARIABLE.test(variable) || named.includes(variable);
}

type Lookup = (variable: string, fallback: string | undefined) => string;

/** Fills in `${NAME}` and `${NAME:-default}`. */
const filled = (text: string, lookup: Lookup): string =>
  text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_whole, variable, fallback) => lookup(variable, fallback));

const filledAll = (record: Record<string, string>, lookup: Lookup): Record<string, string> =>
  Object.fromEntries(Object.entries(record).map(([key, text]) => [key, filled(text, lookup)]));

function readServer(config: Config, mount: string, name: string, given: unknown): McpServer {
  const { type, command, args, cwd, env, url, headers } = parseInput(serverSchema, given);
  if (command) {
    const known = new Map(
      Object.entries({ CLAUDE_PLUGIN_ROOT: mount, CLAUDE_PROJECT_DIR: WORKSPACE, HOME: absolutePath("~") }),
    );
    const inSandbox: Lookup = (variable, fallback) => {
      const value = known.get(variable) ?? fallback;
      if (value !== undefined) return value;
      throw new Fault(
        "setup",
        `it asks for ${variable}, but it would run in the sandbox, which is given no variable of this machine. Serve it over HTTP, or leave mcp out with \`only\``,
      );
    };
    const argv = [command, ...args].map((word) => filled(word, inSandbox));
    return {
      name,
      type: "stdio",
      argv,
      cwd: cwd && absolutePath(filled(cwd, inSandbox)),
      env: { CLAUDE_PLUGIN_ROOT: mount, ...filledAll(env, inSandbox) },
    };
  }

  if (!url) throw new Fault("setup", "it needs a command or a url");
  const onServer: Lookup = (variable, fallback) => {
    if (isReserved(config, variable))
      throw new Fault("setup", `it asks for ${variable}, which is Switchboard's own. Give it a variable of its own`);
    return fallback !== undefined && !config.variables[variable] ? fallback : secretOf(config, variable);
  };
  const masked: Lookup = (variable, fallback) => {
    const value = onServer(variable, fallback);
    addSecret(value);
    return value;
  };
  const address = filled(url, onServer);
  if (!/^https?:$/.test(URL.parse(address)?.protocol ?? "")) throw new Fault("setup", `${url} is not an HTTP address`);
  return { name, type: type === "sse" ? "sse" : "http", url: address, headers: filledAll(headers, masked) };
}

/** The servers in one `.mcp.json`, with or without its outer `mcpServers` key. */
export function readServers(config: Config, mount: string, file: unknown): McpServer[] {
  const servers = parseInput(z.record(z.string(), z.unknown()), Object(file).mcpServers ?? file ?? {});
  return Object.entries(servers)
    .filter(([name]) => name !== "$schema")
    .map(([name, given]) => {
      try {
        return readServer(config, mount, name, given);
      } catch (error) {
        throw new Fault("setup", `MCP server ${name}: ${(error as Error).message}`);
      }
    });
}
