import { AppError } from "#core/errors.ts";
import type { EventData } from "#core/events.ts";
import type { RunFacts } from "#engine/runs/attempt/attempt.ts";
import { originOf } from "#engine/runs/origin.ts";
import { loadAudience } from "#platform/access/audience.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma } from "#platform/db/generated/client.ts";

/**
 * Matches runs that can write. Reviews also record a `pull_request` event, for pull requests that they did not open.
 */
export const WRITING_RUNS: Prisma.RunWhereInput = { preset: { path: ["identity"], equals: "write" } };

/** Returns the pull request that a thread began on, if it did. */
export async function pullOfOrigin(db: DbClient, threadId: string): Promise<number | undefined> {
  const origin = await originOf(db, threadId);
  return origin?.type === "pull" ? origin.number : undefined;
}

/**
 * Throws if work requested on GitHub tries to post outside its own issue or pull requests. Anyone can write in an
 * issue, and could otherwise talk the agent into posting elsewhere.
 */
export async function requireMayPost(db: DbClient, { id, threadId }: RunFacts, number: number): Promise<void> {
  const origin = await originOf(db, threadId);
  if (!origin && (await loadAudience(db, id)) !== "forge") return;
  const opened = await db.event.findMany({ where: { type: "pull_request", run: { threadId, ...WRITING_RUNS } } });
  const allowed = new Set(opened.map(({ data }) => (data as EventData["pull_request"]).number));
  if (origin) allowed.add(origin.number);
  if (allowed.has(number)) return;
  const places = [...allowed].map((allowedNumber) => `#${allowedNumber}`).join(" and ");
  throw new AppError("forbidden", `This work was asked for on GitHub, so it may post only on ${places}.`);
}
