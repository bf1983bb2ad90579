import type { Actor, Context } from "#core/command.ts";
import type { RouteParams } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { getVisibleRun, type RunRow } from "#engine/runs/view.ts";
import { requireActor } from "#platform/access/request-actor.ts";

/** A run and the user who is reading it. `own` is true for the requester, who may see the record's private fields. */
export interface OpenedRun {
  run: RunRow;
  reader: Actor;
  own: boolean;
}

export async function openRun(context: Pick<Context, "db" | "actor">, id: string): Promise<OpenedRun> {
  const run = await getVisibleRun(context, id);
  return { run, reader: context.actor, own: run.requesterId === context.actor.id };
}

/** Loads the run named in a `/api/runs/<id>/…` URL, if the caller may see it. */
export async function openRunFromUrl(
  services: Services,
  request: Request,
  { id = "" }: RouteParams,
): Promise<OpenedRun> {
  return openRun({ db: services.db, actor: await requireActor(services, request) }, id);
}
