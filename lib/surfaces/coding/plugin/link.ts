import type { ToolSpec } from "#core/tool.ts";
import type { Turn } from "#features/memory/client-route.ts";
import { type Answer, callServer, findProject, readPairing } from "../pairing.ts";

/** What both versions of OpenCode say of a session. */
export interface Session {
  parentID?: string;
  tokens?: { input: number; output: number };
}

/** The plugin's work, apart from either version's hooks. Only a tool's call ever rejects. */
export interface Link {
  tools: ToolSpec[];
  call(tool: string, input: unknown): Promise<string>;
  /** What to put before a prompt, or nothing. */
  beforePrompt(sessionId: string, request: string): Promise<string>;
  /** The messages that have come since, or nothing. */
  afterTool(sessionId: string): Promise<string>;
}

/** After a server hangs, prompts and tool calls do not wait for it again for this long. */
const REST_MS = 60_000;
const MAX_REQUEST = 4000;
const MAX_KNOWN = 200;

/** Nothing, in a project that is not paired. */
export async function openLink(
  directory: string,
  getSession: (id: string) => Promise<Session | undefined>,
): Promise<Link | undefined> {
  const project = await findProject(directory);
  const paired = await readPairing(project);
  if (!paired) return undefined;
  /** For each session that a person has prompted, the memories that it has been shown. A subagent's is never here. */
  const shown = new Map<string, string[]>();
  let restUntil = 0;

  // The file is read for each call, so a repair or an uninstall needs no restart.
  async function ask<Operation extends string>(operation: Operation, input?: unknown): Promise<Answer<Operation>> {
    const pairing = await readPairing(project);
    if (!pairing) return { ok: false, message: "This project is no longer paired with Switchboard." };
    const answer = await callServer(pairing, project, operation, input);
    restUntil = !answer.ok && answer.timedOut ? Date.now() + REST_MS : 0;
    return answer;
  }

  return {
    tools: paired.tools,
    async call(tool, input) {
      const answer = await ask(tool, input);
      if (!answer.ok) throw new Error(answer.message);
      return answer.body.output;
    },
    async beforePrompt(sessionId, request) {
      const session = await getSession(sessionId).catch(() => undefined);
      if (!session || session.parentID) return "";
      const isNew = !shown.has(sessionId) && !session.tokens?.input && !session.tokens?.output;
      const known = shown.get(sessionId) ?? [];
      shown.set(sessionId, known);
      if (Date.now() < restUntil) return "";
      const turn: Turn = { request: request.slice(0, MAX_REQUEST), isNew, known: known.slice(-MAX_KNOWN) };
      const answer = await ask("turn", turn);
      if (!answer.ok) return "";
      known.push(...answer.body.memories);
      return answer.body.output;
    },
    async afterTool(sessionId) {
      if (!shown.has(sessionId) || Date.now() < restUntil) return "";
      const answer = await ask("messages");
      return answer.ok ? answer.body.output : "";
    },
  };
}
