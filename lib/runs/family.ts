import type { Prisma } from "#db/generated/client.ts";

/** A run's children and theirs, which is as deep as they go. */
export function underRun(id: string): Prisma.RunWhereInput {
  return { OR: [{ parentId: id }, { parent: { parentId: id } }] };
}
