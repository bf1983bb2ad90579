import { costIsFloorSql } from "#core/cost.ts";
import type { Run } from "#platform/db/generated/client.ts";

/** What one model cost in one run. */
export interface ModelSpend
  extends Pick<
    Run,
    "model" | "inputTokens" | "outputTokens" | "cacheReadTokens" | "cacheWriteTokens" | "costUsd" | "costIsFloor"
  > {
  runId: string;
}

/**
 * A subquery with a `ModelSpend` row for each run and each model that served it. It reads the run's own totals, unless
 * the run used a fallback model. Then it adds up the calls in the record.
 */
export const SPEND_BY_MODEL = `(
  SELECT id AS "runId", model, "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "costUsd", "costIsFloor"
  FROM runs WHERE NOT "usedFallback"
  UNION ALL
  SELECT runs.id, data->>'model', sum((data->'usage'->>'input')::float8), sum((data->'usage'->>'output')::float8),
    sum((data->'usage'->>'cacheRead')::float8), sum((data->'usage'->>'cacheWrite')::float8),
    coalesce(sum((data->>'costUsd')::float8), 0), ${costIsFloorSql("data")}
  FROM runs JOIN events ON events."runId" = runs.id AND type = 'model_call'
  WHERE "usedFallback" AND ((data->>'status')::int < 400 OR data->>'partial' IS NOT NULL OR data->>'model' <> runs.model)
  GROUP BY 1, 2)`;
