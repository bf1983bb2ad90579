import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { Audience } from "#platform/db/generated/client.ts";
import { accountsOf, describeSpentBudget, loadStandings, type Payer } from "./budgets.ts";

export interface Spent {
  minutes: number;
  turns: number;
  usd: number;
}

export const NOTHING_SPENT: Spent = { minutes: 0, turns: 0, usd: 0 };

type Limits = { maxMinutes?: number; maxTurns?: number; maxUsd?: number };

/** Describes the first limit that has been reached, such as `500 turns (limits.maxTurns)`. */
export function findReachedLimit(
  spent: Spent,
  { maxMinutes, maxTurns, maxUsd }: Limits,
  block: string,
): string | undefined {
  if (maxUsd && spent.usd >= maxUsd) return `$${maxUsd} (${block}.maxUsd)`;
  if (maxTurns && spent.turns >= maxTurns) return `${maxTurns} turns (${block}.maxTurns)`;
  if (maxMinutes && spent.minutes >= maxMinutes) return `${maxMinutes} minutes (${block}.maxMinutes)`;
  return undefined;
}

// A run waits while its descendants do. The waits can overlap, so they are merged before they are taken off its time.
const WAITED_TODAY = `
SELECT coalesce(sum(upper(wait) - lower(wait)), '0') FROM unnest((
  SELECT range_agg(tstzrange("createdAt", greatest("createdAt", coalesce("decidedAt", now()))) * tstzrange($3::timestamptz, NULL))
  FROM approvals WHERE "runId" IN (
    WITH RECURSIVE family(id) AS (
      SELECT runs.id UNION ALL SELECT child.id FROM runs AS child JOIN family ON child."parentId" = family.id)
    SELECT id FROM family) AND (status = 'pending' OR "decidedAt" IS NOT NULL))) AS wait`;

const SPENT_TODAY = `
SELECT coalesce(sum(extract(epoch FROM coalesce("endedAt", now()) - greatest("startedAt", $3::timestamptz) - (${WAITED_TODAY}))), 0)::float8 / 60 AS minutes,
  coalesce(sum("modelCalls"), 0)::float8 AS turns,
  coalesce(sum("costUsd" + "estimatedUsd"), 0) AS usd
FROM runs WHERE "requesterId" = $1 AND id <> $2 AND "modelCalls" > 0 AND ("endedAt" IS NULL OR "endedAt" >= $3::timestamptz)`;

/** Returns what a user's runs have used since midnight UTC. It skips the query if there is no daily limit. */
export async function spentToday({ sql, config }: Services, userId: string, exceptRunId = ""): Promise<Spent> {
  if (!config.current.limits.daily) return NOTHING_SPENT;
  const midnight = `${new Date().toISOString().slice(0, 10)}T00:00:00Z`;
  const [spent = NOTHING_SPENT] = await sql.query<Spent>(SPENT_TODAY, [userId, exceptRunId, midnight]);
  return spent;
}

/** Refuses a new run if its requester has reached a daily limit, or one of its budgets is used up. */
export async function requireAllowance(services: Services, payer: Payer & { audience?: Audience }): Promise<void> {
  const { id, name } = payer.requester;
  const [today, standings] = await Promise.all([spentToday(services, id), loadStandings(services, accountsOf(payer))]);
  const limit = findReachedLimit(today, services.config.current.limits.daily ?? {}, "limits.daily");
  const refusal =
    describeSpentBudget(standings, payer.audience) ??
    (limit && `${name} has reached the daily limit of ${limit}. It starts again at midnight UTC.`);
  if (refusal) throw new AppError("rate_limited", refusal);
}
