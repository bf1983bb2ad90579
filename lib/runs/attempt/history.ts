import { callKey, type EventType, ofType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#db/driver.ts";
import type { Turn, UserMessage } from "#harness/contract.ts";
import { HARNESS } from "#harness/harnesses.ts";
import type { Entry } from "#record/append.ts";
import { loadImages } from "#record/attachments.ts";
import { toEvent } from "#record/read.ts";
import type { Attempt } from "./live.ts";

const TURN_EVENTS: EventType[] = ["message", "delivered", "text", "tool_call", "tool_result", "tool_refused"];

export async function toUserMessage(
  db: Tx,
  { id, text, context, attachments }: Omit<RunEvent<"message">, "seq" | "at">,
  preface?: string,
): Promise<UserMessage> {
  return { id, text: [preface, context, text].filter(Boolean).join("\n\n"), images: await loadImages(db, attachments) };
}

/** The conversation as the model saw it, from the record alone. A subagent's steps are not part of it. */
export async function turnsOf(db: Tx, events: readonly RunEvent[]): Promise<Turn[]> {
  const messages = new Map(ofType(events, "message").map((message) => [message.id, message]));
  const results = new Map<string, { output: string; isError: boolean }>([
    ...ofType(events, "tool_refused").map(
      (refusal) => [callKey(refusal), { output: refusal.reason, isError: true }] as const,
    ),
    ...ofType(events, "tool_result").map((result) => [callKey(result), result] as const),
  ]);
  const turns = new Map<string, Turn>();
  for (const event of events) {
    const message = event.type === "delivered" && messages.get(event.id);
    if (message) turns.set(event.id, { role: "user", ...(await toUserMessage(db, message, event.preface)) });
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

export interface History {
  entries: Entry[];
  /** The model's reply, if the conversation stands at a whole step with no calls. */
  reply?: string;
}

/**
 * The harness's own transcript of the run and those before it. Turns that it lacks, because they were on
 * another harness or were cut short, are made from the record, and stored so that the next resume sends the same bytes.
 */
export async function loadHistory({ db }: Services, { row, run, write }: Attempt): Promise<History> {
  const runs = await db.run.findMany({ where: { history: row.history }, select: { id: true, harness: true } });
  if (runs.length === 1 && row.attempt === 1) return { entries: [] };

  const own = runs.filter(({ harness }) => harness === run.harness).map(({ id }) => id);
  const stored = await db.entry.findMany({
    where: { runId: { in: own } },
    orderBy: { id: "asc" },
    select: { key: true, value: true },
  });
  const where = { runId: { in: runs.map(({ id }) => id) }, type: { in: TURN_EVENTS } };
  const turns = await turnsOf(
    db,
    (await db.event.findMany({ where, orderBy: [{ runId: "asc" }, { seq: "asc" }] })).map((row) => toEvent(row)),
  );

  const keys = new Set(stored.map(({ key }) => key));
  const missing = turns.slice(turns.findLastIndex(({ id }) => keys.has(id)) + 1);
  const made = HARNESS[run.harness].toEntries(missing, run.model.card);
  if (made.length > 0) await write([], made);

  const last = turns.at(-1);
  const isFinal = missing.length === 0 && last?.role === "assistant" && last.calls.length === 0;
  return { entries: [...stored, ...made], reply: isFinal ? last.text : undefined };
}
