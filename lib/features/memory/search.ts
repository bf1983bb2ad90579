import type { Services } from "#core/services.ts";
import type { Category } from "#platform/config/blocks/memory.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Memory } from "#platform/db/generated/client.ts";
import { toSearchWords } from "./normalize.ts";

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
const SEARCH = `
WITH asked AS (
  SELECT DISTINCT term FROM (
    SELECT lexeme FROM unnest(to_tsvector(${LANGUAGE}, $3::text)) ORDER BY positions[1] LIMIT ${MAX_QUERY_WORDS}) first, ${TERMS}),
hits AS (
  SELECT "memoryId", 1 / ln((1 + count(*) OVER (PARTITION BY asked.term))::float8) AS rarity
  FROM asked, unnest($2::text[]) AS open(shelf), LATERAL (
    SELECT "memoryId" FROM memory_terms
    WHERE "userId" = $1 AND shelf = open.shelf AND term = asked.term
    ORDER BY "memoryId" DESC LIMIT ${HITS_PER_TERM}) hit),
best AS (SELECT "memoryId", sum(rarity) AS score FROM hits GROUP BY 1 ORDER BY 2 DESC, 1 DESC LIMIT $4::int),
wanted AS MATERIALIZED (SELECT replace(plainto_tsquery(${LANGUAGE}, $3::text)::text, ' & ', ' | ')::tsquery AS query)
SELECT memory.* FROM best, wanted, LATERAL (SELECT * FROM memories WHERE id = "memoryId" LIMIT 1) memory
ORDER BY score * (1 + ts_rank(to_tsvector(${LANGUAGE}, words), query, 1)) DESC, id DESC`;

/** Searches the given shelves of a user's memories. A shelf is a category or, for project memories, a repo. */
export function searchMemories(
  { sql }: Pick<Services, "sql">,
  userId: string,
  shelves: readonly string[],
  query: string,
  limit: number,
): Promise<Memory[]> {
  return sql.query(SEARCH, [userId, shelves, toSearchWords(query.slice(0, MAX_QUERY_CHARACTERS)), limit]);
}

export interface RecallScope {
  userId: string;
  repo: string | null;
  categories: readonly Category[];
}

const MAX_ROWS = 200;

/**
 * Returns the approved memories in scope, without duplicates. The best match comes first, or the newest if there is no
 * query.
 */
export async function recall(
  services: Pick<Services, "db" | "sql">,
  { userId, repo, categories }: RecallScope,
  query: string | undefined,
  limit: number,
): Promise<Memory[]> {
  const take = Math.min(limit, MAX_ROWS) * 2;
  const open = categories.filter((category) => category !== "project" || repo);
  const found = query?.trim()
    ? await searchMemories(
        services,
        userId,
        [...new Set(open)].map((category) => (category === "project" ? (repo ?? "") : category)),
        query,
        take,
      )
    : await services.db.memory.findMany({
        where: { userId, approved: true, category: { in: open }, OR: [{ repo: null }, { repo }] },
        orderBy: { id: "desc" },
        take,
      });
  const isFirst = ({ fingerprint }: Memory, at: number): boolean =>
    found.findIndex((memory) => memory.fingerprint === fingerprint) === at;
  return found.filter(isFirst).slice(0, limit);
}
