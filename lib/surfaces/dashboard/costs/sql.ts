import { type ModelSpend, SPEND_BY_MODEL } from "#engine/runs/spend.ts";
import type { Sql } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import type { Dimension, Spend } from "./report.ts";

// A parent run that only starts children is excluded, because counting it would count their work twice.
const SPEND = `
WITH counted AS (
  SELECT to_char(runs."createdAt" AT TIME ZONE 'UTC', 'YYYY-MM-DD') AS day, users.name AS person, channels.name AS channel,
    runs.id, agent, harness::text, status, "costUsd", "costIsFloor",
    "inputTokens" + "outputTokens" + "cacheReadTokens" + "cacheWriteTokens" AS tokens,
    (extract(epoch FROM "endedAt" - "startedAt") * 1000)::float8 AS ms
  FROM runs JOIN users ON users.id = "requesterId" LEFT JOIN channels ON channels.id = "channelId"
  WHERE runs."createdAt" >= $1::timestamptz
    AND ("modelCalls" > 0 OR NOT EXISTS (SELECT FROM runs AS child WHERE child."parentId" = runs.id))
    AND ("requesterId", coalesce("channelId", ''), coalesce(repo, '')) IN (
      SELECT seen->>'requesterId', coalesce(seen->>'channelId', ''), coalesce(seen->>'repo', '')
      FROM jsonb_array_elements($2::text::jsonb) AS seen)
    AND (repo IS NOT NULL OR NOT EXISTS (
      SELECT FROM threads WHERE threads.id = "threadId" AND threads.repo = ANY($3::text[])))),
times AS (SELECT harness, percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) AS median FROM counted GROUP BY harness)
SELECT CASE 0 WHEN grouping(day) THEN 'day' WHEN grouping(person) THEN 'person' WHEN grouping(channel) THEN 'channel'
    WHEN grouping(agent) THEN 'agent' WHEN grouping(harness) THEN 'harness' ELSE 'total' END AS dimension,
  coalesce(day, person, channel, agent, harness) AS name, count(*)::int AS runs, (count(*) FILTER (WHERE "costIsFloor"))::int AS floors,
  sum("costUsd") AS usd, coalesce(sum(tokens), 0) AS tokens, (count(*) FILTER (WHERE status = 'succeeded'))::int AS succeeded,
  (count(*) FILTER (WHERE status IN ('succeeded', 'failed', 'stopped')))::int AS ended,
  (SELECT median FROM times WHERE times.harness = counted.harness) AS "medianMs"
FROM counted GROUP BY GROUPING SETS ((), day, person, channel, agent, harness)
UNION ALL
SELECT 'model', model, count(*)::int, (count(*) FILTER (WHERE spend."costIsFloor"))::int, sum(spend."costUsd"),
  sum("inputTokens" + "outputTokens" + "cacheReadTokens" + "cacheWriteTokens"), (count(*) FILTER (WHERE status = 'succeeded'))::int,
  (count(*) FILTER (WHERE status IN ('succeeded', 'failed', 'stopped')))::int, NULL
FROM counted JOIN ${SPEND_BY_MODEL} AS spend ON spend."runId" = counted.id GROUP BY model
ORDER BY usd DESC, runs DESC, name`;

interface SpendFilter {
  since: string;
  /** The combinations of requester, channel and repo whose runs are counted. */
  visible: Pick<Run, "requesterId" | "channelId" | "repo">[];
  /** A run with no repo is left out if its thread has one of these. */
  hiddenRepos: string[];
}

/** Returns the totals for each group of each dimension. */
export function sumSpend(
  sql: Sql,
  { since, visible, hiddenRepos }: SpendFilter,
): Promise<(Spend & { dimension: Dimension })[]> {
  return sql.query(SPEND, [since, JSON.stringify(visible), hiddenRepos]);
}

export function listSpendByModel(sql: Sql, runIds: string[]): Promise<ModelSpend[]> {
  return sql.query(`SELECT * FROM ${SPEND_BY_MODEL} AS spend WHERE "runId" = ANY($1::text[]) ORDER BY model`, [runIds]);
}
