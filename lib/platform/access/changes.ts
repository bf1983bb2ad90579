import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { watch } from "#platform/db/bus.ts";
import { activeTokenFilter } from "./tokens.ts";
import { loadActor } from "./users.ts";
import { visibleRuns } from "./visibility.ts";

export const ACCESS_CHANGED = "access:changed";

/** Call this after committing a change that may remove access. Every node then rechecks its open streams. */
export function announceAccessChange({ bus }: Pick<Services, "bus">): void {
  bus.publish(ACCESS_CHANGED);
}

/** Returns the actor with their current grants. Rejects if they are disabled or their token is no longer valid. */
export async function reloadActor(services: Services, { id, local, credential }: Actor): Promise<Actor> {
  const tokens = credential && { some: { id: credential.id, ...activeTokenFilter() } };
  const user = await services.db.user.findFirst({ where: { id, disabledAt: null, tokens } });
  if (!user) throw new AppError("unauthenticated", "Your sign-in or token is no longer valid.");
  return { ...(await loadActor(services, user)), local, credential };
}

/**
 * Runs long-lived work, such as a stream. Whenever anyone's access changes, the actor is reloaded and passed to
 * `recheck`. If the reload or `recheck` rejects, the work's signal aborts with that error.
 */
export async function whileAllowed<Result>(
  context: Services & { actor: Actor; signal?: AbortSignal },
  recheck: (actor: Actor) => Promise<unknown>,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const signal = context.signal ? AbortSignal.any([context.signal, controller.signal]) : controller.signal;
  async function checkAccess(): Promise<undefined> {
    await recheck(await reloadActor(context, context.actor));
  }
  watch(context.bus, ACCESS_CHANGED, checkAccess, signal).catch((error) => controller.abort(error));
  try {
    return await work(signal);
  } finally {
    controller.abort();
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
      throw new AppError("not_found", `You no longer have access to ${id}.`);
  }
  return whileAllowed(context, recheck, work);
}
