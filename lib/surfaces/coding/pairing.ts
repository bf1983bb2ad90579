// The pairing file that `coding install` writes, and the API calls that use it. This file is bundled into the plugin.
import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { statusOf } from "#core/errors.ts";
import type { ToolSpec } from "#core/tool.ts";
import type { ClientResponses, TextOutput } from "#features/memory/client-route.ts";
import { projectFolder, resolveRepoIdentity } from "#machine/git/repo-identity.ts";
import { post, ServerError } from "../cli/post.ts";

export interface Pairing {
  url: string;
  /** Whether the project was paired through `SWITCHBOARD_URL`. */
  remote: boolean;
  client: string;
  token: string;
  /** Cached here so that OpenCode can start without contacting the server. */
  tools: ToolSpec[];
}

export interface Project {
  folder: string;
  repo: string;
  /** The path of the project's pairing file, which may not exist. */
  file: string;
}

export function stateFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "opencode/switchboard");
}

/**
 * Identifies the repo on every call, so that a different repo cloned to a paired path cannot use the first repo's
 * memory.
 */
export async function findProject(directory: string): Promise<Project> {
  const folder = await projectFolder(directory);
  return {
    folder,
    repo: await resolveRepoIdentity(folder),
    file: join(stateFolder(), `${hash("sha256", folder).slice(0, 32)}.json`),
  };
}

/** Returns undefined if the pairing file is missing or damaged. */
export async function readPairing({ file }: Project): Promise<Pairing | undefined> {
  try {
    const pairing: Pairing = JSON.parse(await readFile(file, "utf8"));
    return URL.canParse(pairing.url) && pairing.token && Array.isArray(pairing.tools) ? pairing : undefined;
  } catch {
    return undefined;
  }
}

const TIMEOUT_MS = 5000;

export type ServerResult<Operation extends string> =
  | { ok: true; body: Operation extends keyof ClientResponses ? ClientResponses[Operation] : TextOutput }
  /** `status` is missing if no Switchboard server responded. */
  | { ok: false; message: string; status?: number; timedOut?: boolean };

export async function callServer<Operation extends string>(
  pairing: Pairing,
  { repo }: Project,
  operation: Operation,
  input?: unknown,
): Promise<ServerResult<Operation>> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await post(pairing, `memory/${operation}`, { repo, input }, signal);
    return { ok: true, body: await response.json() };
  } catch (error) {
    if (error instanceof ServerError) return { ok: false, status: statusOf(error), message: error.message };
    return { ok: false, timedOut: signal.aborted, message: "Switchboard cannot be reached. Go on without it." };
  }
}
