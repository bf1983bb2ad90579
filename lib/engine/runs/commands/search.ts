import { LIVE_STATUSES } from "#core/constants.ts";
import { searchWords } from "#core/search-words.ts";
import type { DbClient, Sql } from "#platform/db/driver.ts";
import type { Prisma, Run } from "#platform/db/generated/client.ts";
import { gramsOf } from "./grams.ts";

/** With more candidates than this, the text is common enough to be found quickly by scanning from the newest run. */
const MAX_CANDIDATES = 2000;

/** Adds a request to the search index. This is done when the run ends, so that it does not slow the start. */
export async function indexRequest(tx: DbClient, { id, request }: Run): Promise<void> {
  const grams = `{${gramsOf(request)}}`;
  await tx.$executeRaw`INSERT INTO run_grams ("runId", grams) VALUES (${id}, ${grams}::text::int[]) ON CONFLICT DO NOTHING`;
}

// Without MATERIALIZED, the limit would make the planner scan the whole table in the hope of early matches.
const CANDIDATES = `
WITH ended AS MATERIALIZED (SELECT "runId" AS id FROM run_grams WHERE grams @> $1::text::int[])
SELECT id FROM runs WHERE status IN (${LIVE_STATUSES.map((status) => `'${status}'`)})
UNION ALL (SELECT id FROM ended LIMIT ${MAX_CANDIDATES}) UNION ALL SELECT NULL FROM (SELECT FROM ended OFFSET ${MAX_CANDIDATES} LIMIT 1) AS more`;

/** Returns a filter for runs whose request contains each word of the text, or whose id or page address is the text. */
export async function searchFilter(sql: Sql, text: string): Promise<Prisma.RunWhereInput> {
  const id = /^https?:\/\/\S+\/runs\/(run_\w+)/.exec(text)?.[1] ?? text;
  const words = searchWords(text);
  // Prisma passes LIKE's wildcards through.
  const hasWord = (word: string): Prisma.RunWhereInput => ({
    request: { contains: word.replace(/[\\%_]/g, "\\$&"), mode: "insensitive" },
  });
  const matches = { OR: [{ id }, { AND: words.map(hasWord) }] };
  const grams = [...new Set(words.flatMap(gramsOf))];
  if (grams.length === 0) return matches;
  const ids = (await sql.query<{ id: string | null }>(CANDIDATES, [`{${grams}}`])).map((row) => row.id);
  return ids.every((one) => one !== null) ? { id: { in: [id, ...ids] }, ...matches } : matches;
}
