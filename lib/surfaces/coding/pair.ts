import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { hostname } from "node:os";
import { basename } from "node:path";
import { readEnv } from "#core/env.ts";
import { AppError, type ErrorCode } from "#core/errors.ts";
import type { ToolSpec } from "#core/tool.ts";
import type { listClients, pairClient } from "#features/memory/commands/clients.ts";
import { enabledMemoryTools } from "#features/memory/tools.ts";
import { flatten } from "#platform/config/layers.ts";
import { findServer } from "../cli/client.ts";
import { writePairing, writePlugin } from "./files.ts";
import { callServer, type Project, readPairing } from "./pairing.ts";

/** Runs a CLI command as the current user, and returns its JSON result. This works with or without a running server. */
export function runCliCommand<Result>(...args: string[]): Promise<Result> {
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [readEnv().launcher, ...args, "--json"], (failure, stdout, stderr) => {
      if (!failure) return resolve(JSON.parse(stdout));
      const code: ErrorCode = failure.code === 2 ? "invalid" : "unavailable";
      reject(new AppError(code, stderr.trim() || failure.message));
    });
  });
}

/**
 * Returns a stable client name for a project, so that pairing again after a lost file does not create a second client.
 * It depends on where the pairing is stored: two home folders that shared a client would replace each other's token.
 */
export function clientNameOf({ folder, file }: Project): string {
  const label = basename(folder)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 30);
  return `opencode-${label}-${hash("sha256", hostname() + file).slice(0, 6)}`;
}

function serverUrl(known: string | undefined): string {
  const { publicUrl, port } = readEnv();
  return findServer()?.url ?? known ?? publicUrl ?? `http://127.0.0.1:${port}`;
}

function toolsUnder({ messaging }: { messaging: boolean }): ToolSpec[] {
  return enabledMemoryTools({ messaging }).map(({ name, description, parameters }) => ({
    name,
    description,
    parameters,
  }));
}

const namesOf = (parts: Record<string, boolean>): string[] => Object.keys(parts).filter((part) => parts[part]);

/**
 * Creates or updates the client, its grant, its credentials and the plugin. Returns the names of the parts that
 * changed.
 */
export async function pair(project: Project, settings: object = {}): Promise<string[]> {
  const before = await readPairing(project);
  const remote = !!process.env.SWITCHBOARD_URL;
  // Without SWITCHBOARD_URL, commands go to the local server, which must not replace a working remote pairing.
  if (before?.remote && !remote) {
    const response = await callServer(before, project, "status");
    const isRefused = response.ok ? response.body.categories === 0 : response.status === 401;
    if (!isRefused && Object.keys(settings).length === 0) return (await repair(project)) ?? [];
    throw new AppError(
      "setup",
      `This project is paired with ${before.url}. Set SWITCHBOARD_URL and SWITCHBOARD_TOKEN to change that.`,
    );
  }
  const plugin = await writePlugin();
  const flags = [
    ...(before ? [`--keep=${hash("sha256", before.token)}`] : []),
    ...Object.entries(flatten(settings)).map(([key, value]) => `--memory.${key}=${value}`),
  ];
  const name = before?.client ?? clientNameOf(project);
  const client = await runCliCommand<Awaited<ReturnType<typeof pairClient.run>>>(
    "clients",
    "pair",
    name,
    `--repo=${project.repo}`,
    ...flags,
  );
  const tools = toolsUnder(client);
  const credentials = await writePairing(project, {
    url: serverUrl(client.token ? undefined : before?.url),
    remote,
    client: name,
    token: client.token ?? before?.token ?? "",
    tools,
  });
  return namesOf({ plugin, client: client.changed, credentials });
}

/**
 * Like `pair`, but never restores a client or grant that the owner revoked. Returns undefined if the project is not
 * paired.
 */
export async function repair(project: Project): Promise<string[] | undefined> {
  const pairing = await readPairing(project);
  if (!pairing) {
    const { clients } = await runCliCommand<Awaited<ReturnType<typeof listClients.run>>>("clients", "list");
    const client = clients.find(({ name }) => name === clientNameOf(project));
    return client?.grants.some(({ repo }) => repo === null || repo === project.repo) ? pair(project) : undefined;
  }
  // Switch to a new URL only if the server there recognises this client.
  const moved = {
    ...pairing,
    url: pairing.remote && !process.env.SWITCHBOARD_URL ? pairing.url : serverUrl(pairing.url),
  };
  const atOldUrl = await callServer(pairing, project, "status");
  const atNewUrl = atOldUrl.ok || moved.url === pairing.url ? atOldUrl : await callServer(moved, project, "status");
  const repaired = atNewUrl.ok ? { ...(atOldUrl.ok ? pairing : moved), tools: toolsUnder(atNewUrl.body) } : pairing;
  return namesOf({ plugin: await writePlugin(), credentials: await writePairing(project, repaired) });
}
