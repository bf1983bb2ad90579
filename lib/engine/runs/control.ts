import type { Context } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { requireControl } from "#platform/access/visibility.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { Afterwards } from "./steer.ts";
import { getVisibleRun, type RunRow } from "./view.ts";

/** Changes a live run on a person's word. `change` answers nothing if it finds that the run has ended. */
export async function control(
  context: Context,
  id: string,
  verb: string,
  change: (tx: Tx) => Promise<Afterwards[] | undefined>,
): Promise<RunRow> {
  requireControl(context.actor, await getVisibleRun(context, id), verb);
  const afterwards = await context.db.$transaction(change);
  if (!afterwards) throw new Fault("conflict", `${id} has already ended.`);
  for (const callback of afterwards) callback();
  return getVisibleRun(context, id);
}
