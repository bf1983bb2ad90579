import type { Services } from "#core/services.ts";
import { nodeUrl } from "#platform/db/nodes.ts";
import { type RunRow, withRequesterAndChannel } from "../view.ts";
import { raiseAttempt } from "./sql.ts";

export interface Claimed extends RunRow {
  /** True if a node held the run and never released it. */
  wasHeld: boolean;
}

/**
 * Claims a run by raising its attempt number, which blocks writes from the previous worker. With `previous`, the claim
 * succeeds only if no other worker has claimed the run since.
 */
export async function claim(services: Services, id: string, previous?: RunRow): Promise<Claimed | undefined> {
  const claimed = await raiseAttempt(services.sql, id, nodeUrl(services), previous?.attempt);
  return (
    claimed && {
      ...(await services.db.run.findUniqueOrThrow({ where: { id }, include: withRequesterAndChannel })),
      ...claimed,
    }
  );
}

/** Releases the run, so that the next worker knows that this node did not crash while holding it. */
export async function releaseClaim({ db }: Services, { id, attempt }: RunRow): Promise<void> {
  await db.run.updateMany({ where: { id, attempt }, data: { node: null } });
}
