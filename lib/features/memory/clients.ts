import { hash } from "node:crypto";
import { AppError } from "#core/errors.ts";
import { newId, newSecret } from "#core/ids.ts";
import { CATEGORIES, type Category } from "#platform/config/blocks/memory.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { MemoryClient, MemoryGrant } from "#platform/db/generated/client.ts";

export type Client = MemoryClient & { grants: MemoryGrant[] };

export const withGrants = { grants: { orderBy: { id: "asc" } } } as const;

export const hashClientToken = (token: string): string => hash("sha256", token);
export const newClientToken = (): string => `sbc_${newSecret()}`;

export async function getClient(db: DbClient, userId: string, idOrName: string): Promise<Client> {
  const client = await db.memoryClient.findFirst({
    where: { userId, OR: [{ id: idOrName }, { name: idOrName.toLowerCase() }] },
    include: withGrants,
  });
  if (!client) throw new AppError("not_found", `You have no client ${idOrName}. \`clients list\` shows them.`);
  return client;
}

export function grantedCategories({ grants }: Client, repo: string | null): Category[] {
  return CATEGORIES.filter((category) =>
    grants.some((grant) => (grant.repo === null || grant.repo === repo) && grant.categories.includes(category)),
  );
}

/** Adds a grant, or returns the client's existing grant if it is identical. */
export async function addGrant(
  tx: DbClient,
  client: Client,
  wanted: readonly Category[],
  repo: string | null,
): Promise<MemoryGrant> {
  const categories = CATEGORIES.filter((category) => wanted.includes(category));
  const same = client.grants.find((grant) => grant.repo === repo && String(grant.categories) === String(categories));
  return same ?? tx.memoryGrant.create({ data: { id: newId("grt"), clientId: client.id, categories, repo } });
}
