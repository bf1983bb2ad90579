import { isFault } from "#core/errors.ts";
import { type EventData, note, warning } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { storable } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { appendIn } from "#platform/record/append.ts";
import { mask } from "#platform/record/mask.ts";
import { readEvents } from "#platform/record/read.ts";
import { announce } from "#platform/record/topics.ts";
import { closeCall, openCalls } from "./calls.ts";
import { carryOver, chooseSuccessor, leftOver, undelivered } from "./follow-ups.ts";
import { lostModelCalls } from "./model-calls.ts";
import { collectResult, withEarlierAnswer } from "./result.ts";
import { type Afterwards, wake } from "./steer.ts";
import { stopChildren } from "./stop.ts";

export type Outcome = Pick<EventData["ended"], "status" | "reply" | "error">;

declare module "#core/feature.ts" {
  interface Feature {
    /** Runs in the transaction that ends a run, so what it stores happens exactly once. It may answer what to do after the commit. */
    ended?(services: Services, tx: Tx, run: Run): Promise<(() => void) | undefined>;
    /** Runs in the same transaction when follow-ups that a run never got to start the thread's next run. */
    continued?(services: Services, tx: Tx, from: Run, to: Run): Promise<(() => void) | undefined>;
  }
}

type Ending = Pick<Run, "id" | "attempt"> & Partial<Pick<Run, "parentId" | "ticket">>;

const CALL_EVENTS = [
  "tool_call",
  "call_released",
  "tool_result",
  "tool_refused",
  "model_call_started",
  "model_call",
] as const;

async function finishIn(
  services: Services,
  tx: Tx,
  { id, attempt, parentId, ticket }: Ending,
  outcome: Outcome,
  yields: boolean,
): Promise<(Afterwards | undefined)[] | undefined> {
  // Writing nothing takes a run's row lock. A parent's is always taken before its child's.
  const hasParent = parentId && (await appendIn(tx, parentId, { events: [] }));
  if (!(await appendIn(tx, id, { events: [], attempt }))) return undefined;
  const { status, error } = outcome;
  const calls = status === "succeeded" ? [] : CALL_EVENTS;
  const events = await readEvents(tx, id, { types: ["message", "delivered", "stop_requested", "note", ...calls] });
  if (yields && undelivered(events).length > 0) return undefined;

  const { kept, owed } = leftOver(parentId ? [] : events, !ticket);
  const successor = owed.length > 0 ? await chooseSuccessor(services, tx, id, owed) : undefined;
  const next = successor && !isFault(successor) && { ...successor, id: newId("run") };
  const refusals = isFault(successor)
    ? [warning(`The last follow-up could not start a run. ${successor.message}`)]
    : [];
  const reply = withEarlierAnswer(events, outcome.reply);
  const result = await collectResult(tx, id, [...events, ...refusals]);
  await appendIn(tx, id, {
    events: [
      ...openCalls(events).map((call) => closeCall(call, events)),
      ...lostModelCalls(events),
      ...(kept.length > 0 ? [note("The model never saw the last follow-up. The thread's next run will.")] : []),
      ...(next ? [note(`This run ended before it got to the last follow-up, which goes on in ${next.id}.`)] : []),
      ...refusals,
      { type: "ended", ...outcome, reply, ...result },
    ],
  });
  if (status !== "succeeded")
    await tx.approval.updateMany({ where: { runId: id, status: "pending" }, data: { status: "expired" } });
  const run = await tx.run.update({
    where: { id },
    data: {
      status,
      reply: reply && mask(storable(reply)),
      error: error && mask(storable(error)),
      ...result,
      endedAt: new Date(),
      aloneUntil: null,
    },
  });

  const afterwards: (Afterwards | undefined)[] = [() => announce(services.bus, id)];
  afterwards.push(...(await stopChildren(services, tx, run, { mode: "hard", by: id })));
  for (const { ended } of services.features) afterwards.push(await ended?.(services, tx, run));
  if (hasParent) afterwards.push(await wake(services, tx, await tx.run.findUniqueOrThrow({ where: { id: parentId } })));
  return next ? [...afterwards, ...(await carryOver(services, tx, run, next, owed))] : afterwards;
}

/**
 * Ends a run. False if it has ended, or if another worker has it. One that `yields` is also kept going by a
 * message that came just in time, which one whose terminal has left cannot be.
 */
export async function finish(
  services: Services,
  run: Ending,
  outcome: Outcome,
  yields: boolean = outcome.status === "succeeded" && !run.ticket,
): Promise<boolean> {
  const afterwards = await services.db.$transaction((tx) => finishIn(services, tx, run, outcome, yields));
  for (const callback of afterwards ?? []) callback?.();
  return afterwards !== undefined;
}
