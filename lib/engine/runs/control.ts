// Changing a live run from outside. Each change is written to the record, and the run's worker reads it from there.
import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { EventData } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import { requireControl } from "#platform/access/visibility.ts";
import type { Prisma, Run } from "#platform/db/generated/client.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { controlTopic } from "#platform/record/topics.ts";
import { enqueue } from "./queue/queue.ts";
import { getVisibleRun, type RunRow } from "./view.ts";
import { unpark } from "./waiting/park.ts";

type Stop = EventData["stop_requested"];

/** Checks that the actor may control the run, and then makes the change. `change` returns false if the run has ended. */
export async function control(
  context: Context,
  id: string,
  verb: string,
  change: (tx: Transaction) => Promise<boolean>,
): Promise<RunRow> {
  requireControl(context.actor, await getVisibleRun(context, id), verb);
  if (!(await transaction(context, change))) throw new AppError("conflict", `${id} has already ended.`);
  return getVisibleRun(context, id);
}

/** Makes a run read its record, on whichever node has it. A workflow or a parked run has no node, so it is queued. */
export async function wake(services: Services, tx: Transaction, run: Pick<Run, "id" | "kind">): Promise<void> {
  if (run.kind === "workflow") return enqueue(services, tx, run.id);
  tx.publish(controlTopic(run.id));
  await unpark(services, tx, run.id);
}

/**
 * Adds a message to a live run as its next turn. A `delivered` event with the same id follows once the model has it.
 * Returns false if the run has ended.
 */
export async function steer(
  services: Services,
  tx: Transaction,
  runId: string,
  message: Omit<EventData["message"], "id"> & { id?: string },
): Promise<boolean> {
  const events = [{ type: "message" as const, ...message, id: message.id ?? newId("msg") }];
  if (!(await appendIn(tx, runId, { events }))) return false;
  await wake(services, tx, await tx.run.findUniqueOrThrow({ where: { id: runId } }));
  return true;
}

/** Asks a run and its children to stop. Returns false if it has ended. A hard stop is never made soft again. */
export async function requestStop(services: Services, tx: Transaction, id: string, stop: Stop): Promise<boolean> {
  if (!(await appendIn(tx, id, { events: [{ type: "stop_requested", ...stop }] }))) return false;
  const run = await tx.run.findUniqueOrThrow({ where: { id } });
  if (run.stop !== "hard") await tx.run.update({ where: { id }, data: { stop: stop.mode } });
  await wake(services, tx, run);
  await stopChildren(services, tx, id, stop);
  return true;
}

async function stopAll(services: Services, tx: Transaction, where: Prisma.RunWhereInput, stop: Stop): Promise<void> {
  const live = await tx.run.findMany({ where: { ...where, endedAt: null }, orderBy: { id: "asc" } });
  for (const { id } of live.filter((run) => run.stop !== "hard")) await requestStop(services, tx, id, stop);
}

export function stopChildren(services: Services, tx: Transaction, parentId: string, stop: Stop): Promise<void> {
  return stopAll(services, tx, { parentId }, stop);
}

/** Stops the runs of a user who is being disabled, which would otherwise go on acting with that user's grants. */
export function stopRunsOf(services: Services, tx: Transaction, userId: string, by: string): Promise<void> {
  return stopAll(services, tx, { requesterId: userId, parentId: null }, { mode: "hard", by });
}
