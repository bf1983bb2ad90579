import { requireControl } from "#access/visibility.ts";
import type { Context } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import type { NewEvent } from "#core/events.ts";
import type { Prisma } from "#db/generated/client.ts";
import { appendIn } from "#record/append.ts";
import { announce, controlTopic } from "#record/topics.ts";
import { getVisibleRun, type RunRow, withNames } from "./view.ts";

/** Changes a live run on a person's word, and tells its worker, on whichever node that is. */
export async function control(
  context: Context,
  id: string,
  verb: string,
  event: NewEvent,
  data: Prisma.RunUpdateInput,
): Promise<RunRow> {
  requireControl(context.actor, await getVisibleRun(context, id), verb);
  const run = await context.db.$transaction(async (tx) => {
    if (!(await appendIn(tx, id, { events: [event] }))) throw new Fault("conflict", `${id} has already ended.`);
    return tx.run.update({ where: { id }, data, include: withNames });
  });
  announce(context.bus, id);
  context.bus.publish(controlTopic(id));
  return run;
}
