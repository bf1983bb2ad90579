import type { Services } from "#core/services.ts";
import { nodeUrl } from "#platform/db/nodes.ts";
import { type RunRow, withRequesterAndChannel } from "../view.ts";

export interface Claimed extends RunRow {
  /** True if a node held the run and never released it. */
  wasHeld: boolean;
}

// The subquery sees the row as it was before the update.
const CLAIM = `
UPDATE runs SET attempt = attempt + 1, "lastBatch" = 0, node = $2, "lastNode" = $2,
  "startedAt" = coalesce("startedAt", now()),
  status = CASE WHEN status = 'queued' THEN 'running' ELSE status END
WHERE id = $1 AND "endedAt" IS NULL AND attempt = coalesce($3::int, attempt)
RETURNING attempt, (SELECT node IS NOT NULL FROM runs WHERE id = $1) AS "wasHeld"`;

/**
 * Claims a run by raising its attempt number, which blocks writes from the previous worker. With `previous`, the claim
 * succeeds only if no other worker has claimed the run since.
 */
export async function claim(services: Services, id: string, previous?: RunRow): Promise<Claimed | undefined> {
  const [claimed] = await services.sql.query<Pick<Claimed, "attempt" | "wasHeld">>(CLAIM, [
    id,
    nodeUrl(services),
    previous?.attempt ?? null,
  ]);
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
