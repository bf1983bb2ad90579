import type { Services } from "#core/services.ts";
import type { DbClient, Sql } from "#platform/db/driver.ts";
import type { Handoff, Memory } from "#platform/db/generated/client.ts";
import { type Caller, isRun, RUNS } from "./caller.ts";
import { toSearchWords } from "./normalize.ts";

/** Locks a user's memory data until this transaction ends, across all nodes. */
export async function lockOwner(tx: DbClient, userId: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('memory'), hashtext(${userId}))`;
}

export async function lockMemory(tx: DbClient, id: string): Promise<void> {
  await tx.$executeRaw`SELECT 1 FROM memories WHERE id = ${id} FOR UPDATE`;
}

/** Despite its name, this configuration stems both English and Russian, and leaves other scripts alone. */
const LANGUAGE = "'russian'";

/** Expands a lexeme to itself and its first six letters, which approximate the stem in other languages. */
const TERMS = "unnest(ARRAY[lexeme, CASE WHEN lexeme ~ '[0-9]' THEN lexeme ELSE left(lexeme, 6) END]) AS term";

const INDEX = `
INSERT INTO memory_terms ("userId", shelf, term, "memoryId")
SELECT DISTINCT "userId", coalesce(repo, category::text), term, id
FROM memories, unnest(tsvector_to_array(to_tsvector(${LANGUAGE}, words))) AS lexeme, ${TERMS}
WHERE id = ANY($1::text[]) AND approved
ON CONFLICT DO NOTHING`;

/** Adds these memories to the search index, if they are approved. */
export async function indexMemories(tx: DbClient, ids: string[]): Promise<void> {
  await tx.$executeRawUnsafe(INDEX, ids);
}

const MAX_QUERY_CHARACTERS = 4000;
const MAX_QUERY_WORDS = 48;
/** Each term matches at most this many of a shelf's newest memories, so a search does not slow as memories grow. */
const HITS_PER_TERM = 64;

// Rare terms select the candidates. Then ts_rank favours short memories that match more of the query.
const searchSql = (matches: string, hitsPerTerm: string | number): string => `
WITH asked AS (
  SELECT DISTINCT term FROM (
    SELECT lexeme FROM unnest(to_tsvector(${LANGUAGE}, $3::text)) ORDER BY positions[1] LIMIT ${MAX_QUERY_WORDS}) first, ${TERMS}),
hits AS (
  SELECT "memoryId", 1 / ln((1 + count(*) OVER (PARTITION BY asked.term))::float8) AS rarity
  FROM asked, unnest($2::text[]) AS open(shelf), LATERAL (
    SELECT "memoryId" FROM memory_terms
    WHERE "userId" = $1 AND shelf = open.shelf AND ${matches}
    ORDER BY "memoryId" DESC LIMIT ${hitsPerTerm}) hit),
best AS (SELECT "memoryId", sum(rarity) AS score FROM hits GROUP BY 1 ORDER BY 2 DESC, 1 DESC LIMIT $4::int),
wanted AS MATERIALIZED (SELECT replace(plainto_tsquery(${LANGUAGE}, $3::text)::text, ' & ', ' | ')::tsquery AS query)
SELECT memory.* FROM best, wanted, LATERAL (SELECT * FROM memories WHERE id = "memoryId" LIMIT 1) memory
ORDER BY score * (1 + ts_rank(to_tsvector(${LANGUAGE}, words), query, 1)) DESC, id DESC`;

const SEARCH = searchSql("term = asked.term", HITS_PER_TERM);
/** A person types the start of a word, and expects every match. This reads all of their terms, so runs do not use it. */
const SEARCH_PREFIXES = searchSql("starts_with(term, asked.term)", `greatest($4::int * 2, ${HITS_PER_TERM})`);

/** Searches the given shelves of a user's memories. A shelf is a category or, for project memories, a repo. */
export function searchMemories(
  { sql }: Pick<Services, "sql">,
  userId: string,
  shelves: readonly string[],
  query: string,
  limit: number,
  { prefixes = false } = {},
): Promise<Memory[]> {
  return sql.query(prefixes ? SEARCH_PREFIXES : SEARCH, [
    userId,
    shelves,
    toSearchWords(query.slice(0, MAX_QUERY_CHARACTERS)),
    limit,
  ]);
}

// A single statement, so only one of several racing claims wins. A restarted run gets the same hand-off again.
const CLAIM = `
UPDATE handoffs SET "claimedBy" = $4 WHERE id = (
  SELECT id FROM handoffs
  WHERE "userId" = $1 AND "expiresAt" > now() AND (repo IS NULL OR repo = $2) AND (agent IS NULL OR agent = $3)
    AND ("claimedBy" IS NULL OR "claimedBy" = $5)
  ORDER BY "claimedBy" IS NULL, id LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING title, text`;

export async function claimHandoff(
  { sql }: Services,
  caller: Caller,
): Promise<Pick<Handoff, "title" | "text"> | undefined> {
  const { userId, repo, agent, name, runId = null } = caller;
  const values = [userId, repo, isRun(caller) ? RUNS : agent, runId ?? name, runId];
  return (await sql.query<Handoff>(CLAIM, values))[0];
}

const COUNT = `
UPDATE memory_clients SET "lastUsedAt" = now(), counters = counters || (
  SELECT jsonb_object_agg(key, coalesce((counters->>key)::bigint, 0) + value::bigint) FROM jsonb_each_text($2::text::jsonb))
WHERE id = $1`;

/** Adds to a client's counters, and marks it as used now. */
export function addToCounters(sql: Sql, clientId: string, added: Record<string, number>): Promise<unknown> {
  return sql.query(COUNT, [clientId, JSON.stringify(added)]);
}

/** Deletes up to `limit` conversations that have been idle since the cutoff, and returns their ids. */
export async function deleteIdleConversations(tx: DbClient, cutoff: Date, limit: number): Promise<string[]> {
  const rows = await tx.$queryRaw<{ id: string }[]>`DELETE FROM agent_conversations WHERE id IN (
    SELECT id FROM agent_conversations WHERE "updatedAt" < ${cutoff} LIMIT ${limit} FOR UPDATE SKIP LOCKED)
    RETURNING id`;
  return rows.map(({ id }) => id);
}

const HAS_STORED_DATA = `
SELECT 1 WHERE EXISTS (SELECT FROM memories WHERE "userId" = $1 AND approved)
  OR EXISTS (SELECT FROM handoffs WHERE "userId" = $1 AND "expiresAt" > now())
  OR EXISTS (SELECT FROM deliveries WHERE "userId" = $1 AND (status = 'waiting' OR "openedRun" = $2))`;

/** Whether the user has any memory, hand-off or message that a run's preface could show. */
export async function hasStoredData(sql: Sql, userId: string, runId: string): Promise<boolean> {
  return (await sql.query(HAS_STORED_DATA, [userId, runId])).length > 0;
}
