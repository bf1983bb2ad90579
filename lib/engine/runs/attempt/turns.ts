import { callKey, type EventData, type EventType, ofType, type RunEvent } from "#core/events.ts";
import type { Turn, UserMessage } from "#engine/harness/contract.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { loadImages } from "#platform/record/attachments.ts";

export const TURN_EVENTS: EventType[] = [
  "message",
  "delivered",
  "text",
  "tool_call",
  "tool_result",
  "tool_refused",
  "compaction",
  "ended",
];

const CHARACTERS_PER_TOKEN = 4;

export async function toUserMessage(
  db: DbClient,
  { id, text, context, attachments }: EventData["message"],
  preface?: string,
): Promise<UserMessage> {
  const background = [preface, context].filter(Boolean).join("\n\n") || undefined;
  const whole = [background, text].filter(Boolean).join("\n\n");
  return { id, text: whole, background, images: await loadImages(db, attachments) };
}

/**
 * Rebuilds the conversation from the record, without subagents' steps. A user's message that a run never delivered is
 * placed at the end of that run.
 */
export async function turnsOf(db: DbClient, events: readonly RunEvent[]): Promise<Turn[]> {
  // A follow-up that moved on to the next run is in both, and the later one counts.
  const messages = new Map(ofType(events, "message").map((message) => [message.id, message]));
  const results = new Map<string, { output: string; isError: boolean }>([
    ...ofType(events, "tool_refused").map(
      (refusal) => [callKey(refusal), { output: refusal.reason, isError: true }] as const,
    ),
    ...ofType(events, "tool_result").map((result) => [callKey(result), result] as const),
  ]);
  const turns = new Map<string, Turn>();
  const waiting = new Set<string>();
  async function addMessage(id: string, preface?: string): Promise<void> {
    const message = messages.get(id);
    if (message) turns.set(id, { role: "user", ...(await toUserMessage(db, message, preface)) });
    waiting.delete(id);
  }

  for (const event of events) {
    if (event.type === "message" && event.author && messages.get(event.id) === event) waiting.add(event.id);
    if (event.type === "delivered") await addMessage(event.id, event.preface);
    if (event.type === "ended") for (const id of waiting) await addMessage(id);
    if ((event.type !== "text" && event.type !== "tool_call") || event.within) continue;

    const turn = turns.get(event.step) ?? { role: "assistant", id: event.step, text: "", calls: [] };
    turns.set(event.step, turn);
    if (event.type === "text") turn.text += event.text;
    else if (turn.role === "assistant") {
      const { output = "", isError = true } = results.get(callKey(event)) ?? {};
      turn.calls.push({ callId: event.callId, tool: event.tool, input: event.input, output, isError });
    }
  }
  return [...turns.values()];
}

/** Replaces the first `covered` turns with the summary, except for the newest ones, which it leaves out. */
export function fromSummary(
  turns: readonly Turn[],
  covered: number,
  { id, summary, keptTokens = 0 }: EventData["compaction"] & { id: string },
): Turn[] {
  let first = covered;
  for (let room = keptTokens * CHARACTERS_PER_TOKEN; first > 0 && room > 0; )
    room -= JSON.stringify({ ...turns[--first], images: undefined, background: undefined }).length;
  const text = `The conversation before this point was compacted into this summary:\n\n${summary}`;
  return [{ role: "user", id, text, images: [] }, ...turns.slice(first)];
}
