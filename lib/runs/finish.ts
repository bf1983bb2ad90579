import { type CallRef, callKey, type EventData, type NewEvent, ofType, type RunEvent } from "#core/events.ts";
import { storable } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#db/driver.ts";
import type { Run } from "#db/generated/client.ts";
import { appendIn } from "#record/append.ts";
import { readEvents } from "#record/read.ts";
import { announce } from "#record/topics.ts";

export type Outcome = EventData["ended"];

declare module "#core/feature.ts" {
  interface Feature {
    /** Runs in the transaction that ends a run, so what it stores happens exactly once. It may answer what to do after the commit. */
    ended?(services: Services, tx: Tx, run: Run): Promise<(() => void) | undefined>;
    /** Runs in the same transaction when follow-ups that a run never got to start the thread's next run. */
    continued?(services: Services, tx: Tx, from: Run, to: Run): Promise<(() => void) | undefined>;
  }
}

export function undelivered(events: readonly RunEvent[]): RunEvent<"message">[] {
  const delivered = new Set(ofType(events, "delivered").map(({ id }) => id));
  return ofType(events, "message").filter(({ id }) => !delivered.has(id));
}

/** The calls that have neither a result nor a refusal. */
export function openCalls(events: readonly RunEvent[]): RunEvent<"tool_call">[] {
  const settled = new Set([...ofType(events, "tool_result"), ...ofType(events, "tool_refused")].map(callKey));
  return ofType(events, "tool_call").filter((call) => !settled.has(callKey(call)));
}

export function interrupted({ step, callId, tool }: CallRef & { tool: string }): NewEvent {
  const output =
    "This call was interrupted, and is not run again. It may have done some or all of its work: check before you repeat it.";
  return { type: "tool_result", step, callId, tool, output, isError: true, interrupted: true, ms: 0 };
}

/** Ends a run. False if it has ended, if another worker has it, or if a follow-up came just in time to keep it going. */
export async function finish(
  services: Services,
  { id, attempt }: Pick<Run, "id" | "attempt">,
  outcome: Outcome,
): Promise<boolean> {
  const afterwards = await services.db.$transaction(async (tx) => {
    // Writing nothing takes the run's row lock, and checks the attempt.
    if (!(await appendIn(tx, id, { events: [], attempt }))) return undefined;
    const succeeded = outcome.status === "succeeded";
    const events = await readEvents(tx, id, {
      types: succeeded ? ["message", "delivered"] : ["tool_call", "tool_result", "tool_refused"],
    });
    if (undelivered(events).length > 0) return undefined;

    await appendIn(tx, id, { events: [...openCalls(events).map(interrupted), { type: "ended", ...outcome }] });
    if (!succeeded)
      await tx.approval.updateMany({ where: { runId: id, status: "pending" }, data: { status: "expired" } });
    const { status, reply, error } = outcome;
    const run = await tx.run.update({
      where: { id },
      data: { status, reply: reply && storable(reply), error: error && storable(error), endedAt: new Date() },
    });
    const callbacks = [];
    for (const { ended } of services.features) callbacks.push(await ended?.(services, tx, run));
    return callbacks;
  });
  if (!afterwards) return false;
  announce(services.bus, id);
  for (const callback of afterwards) callback?.();
  return true;
}
