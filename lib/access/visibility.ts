import { type Actor, holds } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import type { Prisma } from "#db/generated/client.ts";
import { visibleChannels } from "./channels.ts";

/** A run is visible to its requester, to admins, and to whoever can see its channel. */
export function visibleRuns(actor: Actor): Prisma.RunWhereInput {
  return actor.admin ? {} : { OR: [{ requesterId: actor.id }, { channel: { is: visibleChannels(actor) } }] };
}

export function mayControl(actor: Actor, run: { requesterId: string }): boolean {
  return run.requesterId === actor.id || holds(actor, "runs:write");
}

export function requireControl(actor: Actor, run: { requesterId: string }, verb: string): void {
  if (!mayControl(actor, run))
    throw new Fault("forbidden", `Only the requester, or someone with the runs:write grant, may ${verb} this run.`);
}
