import { SPEND_BY_MODEL } from "#engine/runs/spend.ts";
import type { DbClient } from "#platform/db/driver.ts";

interface Metric {
  name: string;
  help: string;
  labels: string[];
  /** SQL that returns a `value` column and one column for each label. */
  query: string;
}

/** These are read from the database, so every node reports the same values and they survive a restart. */
export const METRICS: Metric[] = [
  {
    name: "runs",
    help: "Stored runs",
    labels: ["status", "harness"],
    query: "SELECT status::text, harness::text, count(*) AS value FROM runs GROUP BY 1, 2",
  },
  {
    name: "oldest_queued_seconds",
    help: "How long the oldest queued run has waited",
    labels: [],
    query: `SELECT coalesce(extract(epoch FROM now() - min("createdAt")), 0) AS value FROM runs WHERE status = 'queued'`,
  },
  {
    name: "approvals_pending",
    help: "Calls that are waiting for a person",
    labels: [],
    query: "SELECT count(*) AS value FROM approvals WHERE status = 'pending'",
  },
  {
    name: "tokens",
    help: "Tokens used by stored runs",
    labels: ["model", "kind"],
    query: `SELECT model, kind, sum(tokens) AS value FROM ${SPEND_BY_MODEL} AS spend, LATERAL (VALUES ('input', "inputTokens"), ('output', "outputTokens"),
      ('cache_read', "cacheReadTokens"), ('cache_write', "cacheWriteTokens")) AS used(kind, tokens) GROUP BY 1, 2`,
  },
  {
    name: "cost_dollars",
    help: "What stored runs are known to have cost",
    labels: ["model"],
    query: `SELECT model, sum("costUsd") AS value FROM ${SPEND_BY_MODEL} AS spend GROUP BY 1`,
  },
];

/** Locks up to `limit` threads that have been idle since the cutoff, and returns their ids. */
export async function lockIdleThreads(tx: DbClient, cutoff: Date, limit: number): Promise<string[]> {
  const threads = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM threads WHERE "updatedAt" < ${cutoff}
      AND NOT EXISTS (SELECT FROM runs WHERE "threadId" = threads.id AND coalesce("endedAt", now()) >= ${cutoff})
    LIMIT ${limit} FOR UPDATE SKIP LOCKED`;
  return threads.map(({ id }) => id);
}

/** Deletes the chat commands from before the cutoff that belong to no thread. */
export async function deleteOldChatCommands(db: DbClient, cutoff: Date): Promise<void> {
  await db.$executeRaw`DELETE FROM chat_commands
    WHERE "createdAt" < ${cutoff} AND NOT EXISTS (SELECT FROM threads WHERE id = chat)`;
}
