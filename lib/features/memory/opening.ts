import { logged } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Handoff, Memory } from "#platform/db/generated/client.ts";
import { type Caller, isRun, RUNS } from "./caller.ts";
import { handoffFrame, memoryFrame } from "./frames.ts";
import { takeMessages } from "./messages/receive.ts";
import { recall } from "./search.ts";

/** The work's answer, or nothing if it is late or fails. */
export async function within<Result>(ms: number, work: () => Promise<Result>): Promise<Result | undefined> {
  const began = performance.now();
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(late.resolve, Math.min(ms, 2 ** 31 - 1));
  const result = await Promise.race([work().catch(logged("ambient recall failed")), late.promise]);
  clearTimeout(timer);
  // The embedded database holds the thread while it works, so the timer alone may not tell.
  return performance.now() - began > ms ? undefined : (result ?? undefined);
}

async function ambient(services: Services, caller: Caller, { request, known = [] }: Occasion): Promise<Memory[]> {
  const { "ambient.enabled": enabled, "ambient.maxRows": maxRows, "ambient.timeoutMs": timeoutMs } = caller.settings;
  if (!enabled || !request.trim()) return [];
  const found = await within(timeoutMs, () => recall(services, caller, request, maxRows));
  return found?.filter(({ id }) => !known.includes(id)) ?? [];
}

// One statement, so of any number of racing claims one wins. A run that starts over is given its own again.
const CLAIM = `
UPDATE handoffs SET "claimedBy" = $4 WHERE id = (
  SELECT id FROM handoffs
  WHERE "userId" = $1 AND "expiresAt" > now() AND (repo IS NULL OR repo = $2) AND (agent IS NULL OR agent = $3)
    AND ("claimedBy" IS NULL OR "claimedBy" = $5)
  ORDER BY "claimedBy" IS NULL, id LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING title, text`;

async function claimHandoff({ sql }: Services, caller: Caller): Promise<Pick<Handoff, "title" | "text"> | undefined> {
  const { userId, repo, agent, name, runId = null } = caller;
  const values = [userId, repo, isRun(caller) ? RUNS : agent, runId ?? name, runId];
  return (await sql.query<Handoff>(CLAIM, values))[0];
}

export interface Occasion {
  request: string;
  /** A new conversation, which may claim a hand-off. */
  isNew: boolean;
  /** The addresses whose messages it takes. */
  mailboxes: string[];
  /** The memories that the conversation has been shown already. */
  known?: readonly string[];
  /** Aborts if nobody is waiting for the answer any more. */
  signal: AbortSignal;
}

export interface Opening {
  text: string;
  memories: Memory[];
  handoffs: number;
  messages: number;
}

/** What goes before a request: relevant memories, a hand-off, and the messages that have waited. */
export async function opening(services: Services, caller: Caller, occasion: Occasion): Promise<Opening> {
  const { settings } = caller;
  const memories = memoryFrame(await ambient(services, caller, occasion), settings["ambient.maxChars"]);
  occasion.signal.throwIfAborted();
  const handoff = occasion.isNew && settings["handoff.enabled"] ? await claimHandoff(services, caller) : undefined;
  const messages = await takeMessages(services.db, caller, occasion.mailboxes, caller.runId);
  const parts = [memories.text, handoff && handoffFrame(handoff), ...messages];
  return {
    text: parts.filter(Boolean).join("\n\n"),
    memories: memories.shown,
    handoffs: handoff ? 1 : 0,
    messages: messages.length,
  };
}
