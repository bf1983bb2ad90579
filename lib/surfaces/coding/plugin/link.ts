import type { ToolSpec } from "#core/tool.ts";
import type { Turn } from "#features/memory/client-route.ts";
import { callServer, findProject, readPairing, type ServerResult } from "../pairing.ts";

/** The session fields that both versions of OpenCode provide. */
export interface Session {
  parentID?: string;
  tokens?: { input: number; output: number };
}

/** The plugin logic that both versions of OpenCode share. Only `call` can reject. */
export interface Link {
  tools: ToolSpec[];
  call(tool: string, input: unknown): Promise<string>;
  /** Returns the text to insert before a prompt, or an empty string. */
  beforePrompt(sessionId: string, request: string): Promise<string>;
  /** Returns any new messages, or an empty string. */
  afterTool(sessionId: string): Promise<string>;
}

/** After a timeout, the prompt and tool hooks skip the server for this long. */
const BACKOFF_MS = 60_000;
const MAX_REQUEST = 4000;
const MAX_KNOWN = 200;

/** Returns undefined if the project is not paired. */
export async function openLink(
  directory: string,
  getSession: (id: string) => Promise<Session | undefined>,
): Promise<Link | undefined> {
  const project = await findProject(directory);
  const paired = await readPairing(project);
  if (!paired) return undefined;
  /** The memories already shown in each session that the user has prompted. Subagent sessions are never added. */
  const shown = new Map<string, string[]>();
  let skipUntil = 0;

  // The file is read for each call, so a repair or an uninstall needs no restart.
  async function ask<Operation extends string>(
    operation: Operation,
    input?: unknown,
  ): Promise<ServerResult<Operation>> {
    const pairing = await readPairing(project);
    if (!pairing) return { ok: false, message: "This project is no longer paired with Switchboard." };
    const response = await callServer(pairing, project, operation, input);
    skipUntil = !response.ok && response.timedOut ? Date.now() + BACKOFF_MS : 0;
    return response;
  }

  return {
    tools: paired.tools,
    async call(tool, input) {
      const response = await ask(tool, input);
      if (!response.ok) throw new Error(response.message);
      return response.body.output;
    },
    async beforePrompt(sessionId, request) {
      const session = await getSession(sessionId).catch(() => undefined);
      if (!session || session.parentID) return "";
      const isNew = !shown.has(sessionId) && !session.tokens?.input && !session.tokens?.output;
      const known = shown.get(sessionId) ?? [];
      shown.set(sessionId, known);
      if (Date.now() < skipUntil) return "";
      const turn: Turn = { request: request.slice(0, MAX_REQUEST), isNew, known: known.slice(-MAX_KNOWN) };
      const response = await ask("turn", turn);
      if (!response.ok) return "";
      known.push(...response.body.memories);
      return response.body.output;
    },
    async afterTool(sessionId) {
      if (!shown.has(sessionId) || Date.now() < skipUntil) return "";
      const response = await ask("messages");
      return response.ok ? response.body.output : "";
    },
  };
}
