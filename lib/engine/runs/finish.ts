import { toCost } from "#core/cost.ts";
import { isAppError } from "#core/errors.ts";
import { type EventData, type EventType, note, ofType, warning } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { toStorableText } from "#core/input.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { mask } from "#platform/record/mask.ts";
import { readEvents } from "#platform/record/read.ts";
import { WAITS_CHANGED } from "#platform/record/topics.ts";
import { closeCall, lostModelCalls, openCalls } from "./calls.ts";
import { indexRequest } from "./commands/search.ts";
import { stopChildren, wake } from "./control.ts";
import { carryOver, chooseSuccessor, undelivered, unseenFollowUps } from "./follow-ups.ts";
import { handedRequest } from "./hand-over.ts";
import { bookSpend } from "./monthly-spend.ts";
import { collectResult, withEarlierAnswer } from "./result.ts";

export type Outcome = Pick<EventData["ended"], "status" | "reply" | "error">;

type EndingRun = Pick<Run, "id" | "kind" | "attempt" | "parentId">;

const MESSAGE_EVENTS: EventType[] = [
  "message",
  "delivered",
  "stop_requested",
  "note",
  "handed_over",
  "checks_returned",
];
const CALL_EVENTS: EventType[] = [
  "tool_call",
  "call_released",
  "approval_decided",
  "tool_result",
  "tool_refused",
  "model_call_started",
  "model_call",
];

/**
 * Ends a run in one transaction. Returns false if it has already ended, or if another worker has it. With
 * `waitsForMessages`, it also returns false if a message has arrived that the run has not seen.
 */
export function finish(
  services: Services,
  run: EndingRun,
  outcome: Outcome,
  waitsForMessages: boolean = outcome.status === "succeeded" && run.kind !== "attached",
): Promise<boolean> {
  return transaction(services, (tx) => finishIn(services, tx, run, outcome, waitsForMessages));
}

/** Like `finish`, but waits for the database if it is unreachable. */
export function finishAfterOutage(services: Services, run: EndingRun, outcome: Outcome): Promise<boolean> {
  return retryOutage(services, () => finish(services, run, outcome));
}

async function finishIn(
  services: Services,
  tx: Transaction,
  { id, kind, attempt, parentId }: EndingRun,
  outcome: Outcome,
  waitsForMessages: boolean,
): Promise<boolean> {
  const hasLiveParent = parentId && (await lockRun(tx, parentId));
  if (!(await lockRun(tx, id, attempt))) return false;
  const { status, error } = outcome;
  // A run that succeeded has no open calls, so its long list of calls need not be read.
  const events = await readEvents(tx, id, {
    types: [...MESSAGE_EVENTS, ...(status === "succeeded" ? [] : CALL_EVENTS)],
  });
  const isStopping = events.some(({ type }) => type === "stop_requested");
  const handed = status === "succeeded" && !isStopping ? ofType(events, "handed_over").at(-1) : undefined;
  if (waitsForMessages && !handed && undelivered(events).length > 0) return false;
  // A hand-over ends the run in the middle of a step, whose other calls may be open.
  if (handed) events.push(...(await readEvents(tx, id, { types: CALL_EVENTS })));

  const { kept, owed: late } = unseenFollowUps(parentId ? [] : events, kind !== "attached");
  const owed = handed ? [...handedRequest(services, events, handed), ...late] : late;
  const successor = owed.length > 0 ? await chooseSuccessor(services, tx, id, owed) : undefined;
  const next = successor && !isAppError(successor) && { id: handed?.run ?? newId("run"), choices: successor };
  const refusals = isAppError(successor)
    ? [warning(`${handed ? "The hand-over" : "The last follow-up"} could not start a run. ${successor.message}`)]
    : [];
  const reply = withEarlierAnswer(events, outcome.reply);
  const result = await collectResult(tx, id, [...events, ...refusals]);
  await appendIn(tx, id, {
    events: [
      ...openCalls(events).map((call) => closeCall(call, events)),
      ...lostModelCalls(events),
      ...(kept.length > 0 ? [note("The model never saw the last follow-up. The thread's next run will.")] : []),
      ...(next && !handed
        ? [note(`This run ended before it got to the last follow-up, which goes on in ${next.id}.`)]
        : []),
      ...refusals,
      { type: "ended", ...outcome, reply, ...result },
    ],
  });
  if (status !== "succeeded" || handed) {
    const { count } = await tx.approval.updateMany({
      where: { runId: id, status: "pending" },
      data: { status: "expired", decidedAt: new Date() },
    });
    if (count > 0) tx.publish(WAITS_CHANGED);
  }
  const run = await tx.run.update({
    where: { id },
    data: {
      status,
      reply: reply && mask(toStorableText(reply)),
      error: error && mask(toStorableText(error)),
      ...result,
      endedAt: new Date(),
      aloneUntil: null,
      parkedUntil: null,
    },
  });

  await stopChildren(services, tx, id, { mode: "hard", by: id });
  await indexRequest(tx, run);
  for (const hook of services.hooks.ended) await hook(services, tx, run);
  if (hasLiveParent) await wake(services, tx, await tx.run.findUniqueOrThrow({ where: { id: parentId } }));
  if (next) await carryOver(services, tx, run, next, owed);
  if (run.costUsd + run.estimatedUsd > 0) await bookSpend(tx, id);
  tx.afterCommit(() => logEnd(run));
  return true;
}

/** Logs only ids and numbers, because a request, a reply or an error may contain private text. */
function logEnd(run: Run): void {
  const { id, status, agent, harness, model, attempt, createdAt } = run;
  log.info(
    { run: id, status, agent, harness, model, attempt, ...toCost(run), ms: Date.now() - createdAt.getTime() },
    "run ended",
  );
}
