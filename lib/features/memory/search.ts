import type { Services } from "#core/services.ts";
import type { Category } from "#platform/config/blocks/memory.ts";
import type { Memory } from "#platform/db/generated/client.ts";
import { searchMemories } from "./sql.ts";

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
