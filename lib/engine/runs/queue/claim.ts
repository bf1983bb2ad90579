import type { Services } from "#core/services.ts";
import { nodeUrl } from "#platform/db/nodes.ts";
import { type RunRow, withRequesterAndChannel } from "../view.ts";

export interface Claimed extends RunRow {
  /** A node had it and never gave it back. */
  wasHeld: boolean;
}

// The subquery sees the row as it was before the update.
const CLAIM = `
UPDATE runs SET attempt = attempt + 1, "lastBatch" = 0, node = $2, "lastNode" = $2,
  "startedAt" = coalesce("startedAt", now()),
  status = CASE WHEN status = 'queued' THEN 'running' ELSE status END
WHERE id = $1 AND "endedAt" IS NULL AND attempt = coalesce($3::int, attempt)
RETURNING attempt, (SELECT node IS NOT NULL FROM runs WHERE id = $1) AS "wasHeld"`;

/** Raising the attempt fences whichever worker had the run before. A worker that goes `again` must not take it back from another. */
export async function claim(services: Services, id: string, again?: RunRow): Promise<Claimed | undefined> {
  const [claimed] = await services.sql.query<Pick<Claimed, "attempt" | "wasHeld">>(CLAIM, [
    id,
    nodeUrl(services),
    again?.attempt ?? null,
  ]);
  return (
    claimed && {
      ...(await services.db.run.findUniqueOrThrow({ where: { id }, include: withRequesterAndChannel })),
      ...claimed,
    }
  );
}

/** Shows the next worker that this node did not die with the run. */
export async function releaseClaim({ db }: Services, { id, attempt }: RunRow): Promise<void> {
  await db.run.updateMany({ where: { id, attempt }, data: { node: null } });
}
