import { type NewEvent, warning } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { groupNamesOf } from "./budgets.ts";
import type { Choices } from "./choose.ts";
import { enqueue } from "./queue/queue.ts";
import { type RunRow, withRequesterAndChannel } from "./view.ts";

/** Where a new run belongs, and what it was asked. */
type Placement = Omit<Prisma.RunUncheckedCreateInput, keyof Choices>;

/** Stores a run with its first events and its job. Every run is created here. */
export async function insertRun(
  services: Services,
  tx: Transaction,
  placement: Placement,
  { warnings, ...choices }: Choices,
  events: NewEvent[],
): Promise<RunRow> {
  const run = await tx.run.create({ data: { ...placement, ...choices }, include: withRequesterAndChannel });
  run.groups = await groupNamesOf({ db: tx, config: services.config }, run.requester);
  if (run.groups.length > 0) await tx.run.update({ where: { id: run.id }, data: { groups: run.groups } });
  await appendIn(tx, run.id, { events: [...events, ...warnings.map(warning)] });
  // A child is part of work that is under way, so it does not wait for its requester's turn.
  await enqueue(services, tx, run.id, run.parentId ? undefined : run.requesterId);
  return run;
}
