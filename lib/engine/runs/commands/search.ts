import { LIVE_STATUSES } from "#core/constants.ts";
import type { DbClient, Sql } from "#platform/db/driver.ts";
import type { Prisma, Run } from "#platform/db/generated/client.ts";
import { gramsOf } from "./grams.ts";

/** A text that more runs may hold is common enough to be found quickly by reading from the newest. */
const MAX_CANDIDATES = 2000;

/** At a run's end, which keeps the work off the path of its start. */
export async function indexRequest(tx: DbClient, { id, request }: Run): Promise<void> {
  const grams = `{${gramsOf(request)}}`;
  await tx.$executeRaw`INSERT INTO run_grams ("runId", grams) VALUES (${id}, ${grams}::text::int[]) ON CONFLICT DO NOTHING`;
}

// Materialized, or the limit would tempt the planner to read the whole table in the hope of early matches.
const CANDIDATES = `
WITH ended AS MATERIALIZED (SELECT "runId" AS id FROM run_grams WHERE grams @> $1::text::int[])
SELECT id FROM runs WHERE status IN (${LIVE_STATUSES.map((status) => `'${status}'`)})
UNION ALL (SELECT id FROM ended LIMIT ${MAX_CANDIDATES}) UNION ALL SELECT NULL FROM (SELECT FROM ended OFFSET ${MAX_CANDIDATES} LIMIT 1) AS more`;

/** The runs whose request holds the text, and the one that it names by its id or its page's address. */
export async function searchFilter(sql: Sql, text: string): Promise<Prisma.RunWhereInput> {
  const id = /^https?:\/\/\S+\/runs\/(run_\w+)/.exec(text)?.[1] ?? text;
  // Prisma passes LIKE's wildcards through.
  const request = { contains: text.replace(/[\\%_]/g, "\\$&"), mode: "insensitive" } as const;
  const matches = { OR: [{ id }, { request }] };
  const grams = gramsOf(text);
  if (grams.length === 0) return matches;
  const ids = (await sql.query<{ id: string | null }>(CANDIDATES, [`{${grams}}`])).map((row) => row.id);
  return ids.every((one) => one !== null) ? { id: { in: [id, ...ids] }, ...matches } : matches;
}
