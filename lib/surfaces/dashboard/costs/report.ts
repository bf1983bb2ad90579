import { command } from "#core/command.ts";
import { HARNESSES } from "#core/constants.ts";
import { SPEND_BY_MODEL } from "#engine/runs/spend.ts";
import { lastDays, period, runsSince } from "./period.ts";

/** The totals for a group of runs. */
export interface Spend {
  name: string | null;
  runs: number;
  /** The number of runs whose cost is only a lower bound. */
  floors: number;
  usd: number;
  tokens: number;
  succeeded: number;
  ended: number;
  medianMs: number | null;
}

type Dimension = "total" | "day" | "person" | "channel" | "agent" | "model" | "harness";

const NO_SPEND: Spend = { name: null, runs: 0, floors: 0, usd: 0, tokens: 0, succeeded: 0, ended: 0, medianMs: null };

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

export const costs = command({
  name: "dashboard.costs",
  summary: "Sum up what the runs that you can see have cost",
  internal: true,
  input: period,
  async run({ db, sql, actor }, input) {
    const days = lastDays(input.days);
    // A run's visibility depends on these columns and, for a run with no repo, on its thread's repo.
    const visible = await db.run.groupBy({ by: ["requesterId", "channelId", "repo"], where: runsSince(actor, days) });
    const rows = await sql.query<Spend & { dimension: Dimension }>(SPEND, [
      `${days[0]}T00:00:00Z`,
      JSON.stringify(visible),
      actor.repos.hidden.map(({ name }) => name),
    ]);
    const by = (dimension: Dimension): Spend[] => rows.filter((row) => row.dimension === dimension);
    const each = (dimension: Dimension, names: readonly string[]): Spend[] =>
      names.map((name) => by(dimension).find((row) => row.name === name) ?? { ...NO_SPEND, name });
    return {
      total: by("total").find(({ runs }) => runs > 0) ?? NO_SPEND,
      days: each("day", days),
      harnesses: each("harness", HARNESSES),
      people: by("person"),
      channels: by("channel"),
      agents: by("agent"),
      models: by("model"),
    };
  },
});
