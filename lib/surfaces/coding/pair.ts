import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { readEnv } from "#core/env.ts";
import { Fault, type FaultCode } from "#core/errors.ts";
import type { ToolSpec } from "#core/tool.ts";
import { abilitiesUnder } from "#features/memory/abilities.ts";
import type { listClients, pairClient } from "#features/memory/commands/clients.ts";
import { flatten } from "#platform/config/layers.ts";
import { findServer } from "../cli/client.ts";
import { putPairing, putPlugin } from "./files.ts";
import { callServer, type Project, readPairing } from "./pairing.ts";

/** Runs a command as the person at this terminal. The CLI finds their server, or does the work itself if none is running. */
export function asOwner<Result>(...args: string[]): Promise<Result> {
  return new Promise((resolve, reject) => {
    execFile(
      process.execPath,
      [join(readEnv().root, "bin/switchboard"), ...args, "--json"],
      (failure, stdout, stderr) => {
        if (!failure) return resolve(JSON.parse(stdout));
        const code: FaultCode = failure.code === 2 ? "invalid" : "unavailable";
        reject(new Fault(code, stderr.trim() || failure.message));
      },
    );
  });
}

/** The same for a project each time, so that a lost file does not leave a second client behind. */
export function clientNameOf({ folder }: Project): string {
  const label = basename(folder)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 30);
  return `opencode-${label}-${hash("sha256", hostname() + folder).slice(0, 6)}`;
}

function serverUrl(known: string | undefined): string {
  const { publicUrl, port } = readEnv();
  return findServer()?.url ?? known ?? publicUrl ?? `http://127.0.0.1:${port}`;
}

function toolsUnder({ messaging }: { messaging: boolean }): ToolSpec[] {
  return abilitiesUnder({ messaging }).map(({ name, description, parameters }) => ({ name, description, parameters }));
}

const namesOf = (parts: Record<string, boolean>): string[] => Object.keys(parts).filter((part) => parts[part]);

/** Brings the client, its grant, its credentials and the plugin to how they should be. Answers what it had to change. */
export async function pair(project: Project, settings: object = {}): Promise<string[]> {
  const before = await readPairing(project);
  const remote = !!process.env.SWITCHBOARD_URL;
  // Commands would now go to this machine's own Switchboard, which must not take a working pairing's place.
  if (before?.remote && !remote) {
    const answer = await callServer(before, project, "status");
    const isRefused = answer.ok ? answer.body.categories === 0 : answer.status === 401;
    if (!isRefused && Object.keys(settings).length === 0) return (await repair(project)) ?? [];
    throw new Fault(
      "setup",
      `This project is paired with ${before.url}. Set SWITCHBOARD_URL and SWITCHBOARD_TOKEN to change that.`,
    );
  }
  const plugin = await putPlugin();
  const flags = [
    ...(before ? [`--keep=${hash("sha256", before.token)}`] : []),
    ...Object.entries(flatten(settings)).map(([key, value]) => `--memory.${key}=${value}`),
  ];
  const name = before?.client ?? clientNameOf(project);
  const client = await asOwner<Awaited<ReturnType<typeof pairClient.run>>>(
    "clients",
    "pair",
    name,
    `--repo=${project.repo}`,
    ...flags,
  );
  const tools = toolsUnder(client);
  const credentials = await putPairing(project, {
    url: serverUrl(client.token ? undefined : before?.url),
    remote,
    client: name,
    token: client.token ?? before?.token ?? "",
    tools,
  });
  return namesOf({ plugin, client: client.changed, credentials });
}

/** As `pair`, but it never brings back a client or a grant that the owner revoked. Nothing, if the project was not paired. */
export async function repair(project: Project): Promise<string[] | undefined> {
  const pairing = await readPairing(project);
  if (!pairing) {
    const { clients } = await asOwner<Awaited<ReturnType<typeof listClients.run>>>("clients", "list");
    const client = clients.find(({ name }) => name === clientNameOf(project));
    return client?.grants.some(({ repo }) => repo === null || repo === project.repo) ? pair(project) : undefined;
  }
  // The address moves only to a server that knows this client.
  const moved = {
    ...pairing,
    url: pairing.remote && !process.env.SWITCHBOARD_URL ? pairing.url : serverUrl(pairing.url),
  };
  const here = await callServer(pairing, project, "status");
  const there = here.ok || moved.url === pairing.url ? here : await callServer(moved, project, "status");
  const mended = there.ok ? { ...(here.ok ? pairing : moved), tools: toolsUnder(there.body) } : pairing;
  return namesOf({ plugin: await putPlugin(), credentials: await putPairing(project, mended) });
}
