import { z } from "zod";
import type { Actor } from "#core/command.ts";
import { runsWithVisibleCosts } from "#platform/access/visibility.ts";
import type { Prisma } from "#platform/db/generated/client.ts";

const DAY_MS = 86_400_000;

export const period = z.strictObject({ days: z.coerce.number().int().min(1).max(366).default(30) });

/** Returns the last `count` days in UTC, oldest first, formatted like `2027-01-31`. */
export function lastDays(count: number): string[] {
  const now = Date.now();
  return Array.from({ length: count }, (_, index) =>
    new Date(now - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
}

export function runsSince(actor: Actor, [firstDay = ""]: string[]): Prisma.RunWhereInput {
  return { createdAt: { gte: new Date(firstDay) }, ...runsWithVisibleCosts(actor) };
}
