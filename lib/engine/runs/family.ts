import type { DbClient } from "#platform/db/driver.ts";

/** Returns the ids of all of a run's descendants. A workflow adds levels beyond those that `start_run` allows. */
export async function descendantIds(db: DbClient, id: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE family AS (
      SELECT id FROM runs WHERE "parentId" = ${id}
      UNION ALL SELECT runs.id FROM runs JOIN family ON runs."parentId" = family.id)
    SELECT id FROM family`;
  return rows.map((row) => row.id);
}
