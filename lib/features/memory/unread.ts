import { type EventType, ofType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Run } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { readEvents } from "#platform/record/read.ts";
import { THREAD } from "./caller.ts";
import { messageIdsIn } from "./frames.ts";
import { mailTopic, returnMessages } from "./messages/receive.ts";

/** The event types that the model produces. Later output is the only proof that the model has read a message. */
export const MODEL_OUTPUT_EVENTS: EventType[] = ["text", "thinking", "tool_call"];

/** Returns the messages that had not been delivered when the model last produced output. */
function unreadIn(events: readonly RunEvent[], lastOutputSeq: number): RunEvent<"message">[] {
  const read = new Set(ofType(events, "delivered").flatMap(({ id, seq }) => (seq < lastOutputSeq ? id : [])));
  return ofType(events, "message").filter(({ id }) => !read.has(id));
}

/** Puts back the hand-off and the messages that a run took but its model never read. */
export async function returnUnread(_services: Services, tx: Transaction, run: Run): Promise<void> {
  if (run.status === "succeeded" || run.parentId) return;
  const { id: runId, requesterId: userId } = run;
  const lastOutput = await tx.event.findFirst({
    where: { runId, type: { in: MODEL_OUTPUT_EVENTS } },
    orderBy: { seq: "desc" },
    select: { seq: true },
  });
  if (!lastOutput) await tx.handoff.updateMany({ where: { userId, claimedBy: runId }, data: { claimedBy: null } });

  const events = await readEvents(tx, runId, { types: ["message", "delivered"], own: true });
  const steered = unreadIn(events, lastOutput?.seq ?? 0).flatMap(({ author, text }) =>
    author ? [] : messageIdsIn(text),
  );
  const count = await returnMessages(tx, userId, THREAD + run.threadId, [
    { messageId: { in: steered } },
    ...(lastOutput ? [] : [{ openedRun: runId }]),
  ]);
  if (count > 0) tx.publish(mailTopic(userId));
}
