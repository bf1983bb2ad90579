import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Memory } from "#platform/db/generated/client.ts";
import type { Caller } from "./caller.ts";
import { handoffFrame, memoryFrame } from "./frames.ts";
import { takeMessages } from "./messages/receive.ts";
import { recall } from "./search.ts";
import { claimHandoff } from "./sql.ts";

/** Returns the result of `work`, or undefined if it fails or takes longer than `ms`. */
export async function resultWithin<Result>(ms: number, work: () => Promise<Result>): Promise<Result | undefined> {
  const startedAt = performance.now();
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(late.resolve, Math.min(ms, 2 ** 31 - 1));
  const result = await Promise.race([work().catch(logError("ambient recall failed")), late.promise]);
  clearTimeout(timer);
  // The embedded database blocks the event loop, so the timer may not have fired even though the time has passed.
  return performance.now() - startedAt > ms ? undefined : (result ?? undefined);
}

async function recallAmbient(
  services: Services,
  caller: Caller,
  { request, known = [] }: PrefaceRequest,
): Promise<Memory[]> {
  const { "ambient.enabled": enabled, "ambient.maxRows": maxRows, "ambient.timeoutMs": timeoutMs } = caller.settings;
  if (!enabled || !request.trim()) return [];
  const found = await resultWithin(timeoutMs, () => recall(services, caller, request, maxRows));
  return found?.filter(({ id }) => !known.includes(id)) ?? [];
}

export interface PrefaceRequest {
  request: string;
  /** Whether this is a new conversation, which may claim a hand-off. */
  isNew: boolean;
  /** The addresses whose messages the conversation receives. */
  mailboxes: string[];
  /** The ids of the memories that the conversation has already been shown. */
  known?: readonly string[];
  /** Aborts when the caller no longer needs the result. */
  signal: AbortSignal;
}

export interface Preface {
  text: string;
  memories: Memory[];
  handoffs: number;
  messages: number;
}

/** Builds the text that goes before a request: relevant memories, a hand-off and any waiting messages. */
export async function buildPreface(services: Services, caller: Caller, occasion: PrefaceRequest): Promise<Preface> {
  const { settings } = caller;
  const memories = memoryFrame(await recallAmbient(services, caller, occasion), settings["ambient.maxChars"]);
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
