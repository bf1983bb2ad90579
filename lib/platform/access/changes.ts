import type { Actor } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { watch } from "#platform/db/bus.ts";
import { inForce } from "./tokens.ts";
import { loadActor } from "./users.ts";
import { visibleRuns } from "./visibility.ts";

export const ACCESS_CHANGED = "access:changed";

/** Call this after committing anything that may take access away. Every node then checks what it has open. */
export function announceAccessChange({ bus }: Pick<Services, "bus">): void {
  bus.publish(ACCESS_CHANGED);
}

/** Returns the actor with what they hold now. Rejects if they are disabled, or the token that they came with has ended. */
export async function reloadActor(services: Services, { id, local, credential }: Actor): Promise<Actor> {
  const tokens = credential && { some: { id: credential.id, ...inForce() } };
  const user = await services.db.user.findFirst({ where: { id, disabledAt: null, tokens } });
  if (!user) throw new Fault("unauthenticated", "Your sign-in or token is no longer valid.");
  return { ...(await loadActor(services, user)), local, credential };
}

/**
 * Runs work that outlives the check that let it start, such as a stream. Whenever anyone's access changes, the actor is
 * loaded again and passed to `recheck`. If either rejects, the work's signal aborts with that error.
 */
export async function whileAllowed<Result>(
  context: Services & { actor: Actor; signal?: AbortSignal },
  recheck: (actor: Actor) => Promise<unknown>,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const over = new AbortController();
  const signal = context.signal ? AbortSignal.any([context.signal, over.signal]) : over.signal;
  async function look(): Promise<undefined> {
    await recheck(await reloadActor(context, context.actor));
  }
  watch(context.bus, ACCESS_CHANGED, look, signal).catch((error) => over.abort(error));
  try {
    return await work(signal);
  } finally {
    over.abort();
  }
}

/** Runs work for as long as the actor may see a run. */
export function whileRunVisible<Result>(
  context: Services & { actor: Actor; signal?: AbortSignal },
  id: string,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  async function recheck(actor: Actor): Promise<void> {
    if (!(await context.db.run.findFirst({ where: { id, ...visibleRuns(actor) }, select: { id: true } })))
      throw new Fault("not_found", `You no longer have access to ${id}.`);
  }
  return whileAllowed(context, recheck, work);
}
