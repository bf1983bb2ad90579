// A run's spend counts toward several accounts: the deployment's, its requester's, their groups' and its channel's.
// Ended runs are added up in `monthly_spend`, so reading an account takes one row and the few runs that are live.
import type { BudgetAmounts } from "#platform/config/budgets.ts";
import type { DbClient, Sql } from "#platform/db/driver.ts";

/** A row for each account of each run. `budgets.ts` names the accounts in the same way. */
const CHARGES = `
SELECT account, "costUsd" + "estimatedUsd" AS usd, "reservedUsd" AS reserved
FROM runs, unnest(ARRAY['deployment', 'person:' || "requesterId", 'channel:' || "channelId"]
  || ARRAY(SELECT 'group:' || unnest(groups))) AS account
WHERE account IS NOT NULL`;

const ADD_TO_TOTAL = "ON CONFLICT (month, account) DO UPDATE SET usd = monthly_spend.usd + excluded.usd";

// One statement reads both tables at one moment, so a run that is just ending is counted exactly once.
const READ = `
SELECT coalesce(json_object_agg(account, usd), '{}')::text AS spent,
  coalesce(json_object_agg(account, reserved), '{}')::text AS reserved,
  (SELECT coalesce(json_object_agg(key, "monthUsd"), '{}')::text FROM budgets WHERE key = ANY($3::text[])) AS stored
FROM (
  SELECT account, sum(usd) AS usd, sum(reserved) AS reserved FROM (
    SELECT account, usd, 0 AS reserved FROM monthly_spend WHERE month = $1
    UNION ALL ${CHARGES} AND "costUsd" + "estimatedUsd" + "reservedUsd" > 0 AND status IN ('queued', 'running', 'waiting')) AS charges
  WHERE account = ANY($2::text[]) GROUP BY account) AS totals`;

type ByAccount = Partial<Record<string, number>>;

const currentMonth = (): string => new Date().toISOString().slice(0, 7);

/** Returns what these accounts have spent this month and, in the same query, the stored budgets with these keys. */
export async function readMonthlySpend(
  sql: Sql,
  accounts: string[],
  budgetKeys: string[] = [],
): Promise<{ spent: ByAccount; reserved: ByAccount; stored: BudgetAmounts }> {
  const [row] = await sql.queryPrepared<{ spent: string; reserved: string; stored: string }>(READ, [
    currentMonth(),
    accounts,
    budgetKeys,
  ]);
  return {
    spent: JSON.parse(row?.spent ?? "{}"),
    reserved: JSON.parse(row?.reserved ?? "{}"),
    stored: JSON.parse(row?.stored ?? "{}"),
  };
}

/** Stores what a run's parallel calls may still cost. An attempt that has been replaced changes nothing. */
export async function saveReservation(sql: Sql, runId: string, attempt: number, usd: number): Promise<void> {
  await sql.query('UPDATE runs SET "reservedUsd" = $3 WHERE id = $1 AND attempt = $2', [runId, attempt, usd]);
}

/**
 * Adds an ending run to this month's totals. Every run shares the deployment's row, so call this after the transaction
 * has taken its other locks. The rows are locked in a fixed order.
 */
export async function bookSpend(tx: DbClient, runId: string, onlyUsd?: number): Promise<void> {
  await tx.$executeRawUnsafe(
    `INSERT INTO monthly_spend (month, account, usd)
    SELECT $1, account, coalesce($3::float8, usd) FROM (${CHARGES} AND id = $2) AS charges ORDER BY account ${ADD_TO_TOTAL}`,
    currentMonth(),
    runId,
    onlyUsd ?? null,
  );
}

/** Adds one account's totals to another's, when two users are merged or a channel gets a new id. */
export async function moveSpend(tx: DbClient, from: string, into: string): Promise<void> {
  await tx.$executeRawUnsafe(
    `WITH moved AS (DELETE FROM monthly_spend WHERE account = $1 RETURNING month, usd)
    INSERT INTO monthly_spend (month, account, usd) SELECT month, $2, usd FROM moved ${ADD_TO_TOTAL}`,
    from,
    into,
  );
}
