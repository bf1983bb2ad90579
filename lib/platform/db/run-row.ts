// Typed access to the columns of a run that the schema cannot type.
import { z } from "zod";
import { IDENTITIES, MODES, type Mode, type Preset } from "#core/constants.ts";
import type { DbClient } from "./driver.ts";
import type { Run } from "./generated/client.ts";

const presetSchema: z.ZodType<Preset> = z.object({
  base: z.string(),
  identity: z.enum(IDENTITIES),
  instructions: z.string(),
  fallbacks: z.array(z.string()).optional(),
});

export const presetOf = (run: Pick<Run, "preset">): Preset => presetSchema.parse(run.preset);

export const WRITING_RUNS = { preset: { path: ["identity"], equals: "write" } };

/** The mode is not an enum in the schema, because Prisma's enums cannot spell `accept-edits`. */
const modeSchema = z.enum(MODES);

export const modeOf = (run: Pick<Run, "mode">): Mode => modeSchema.parse(run.mode);

/**
 * Locks a live run's row until the transaction ends, and returns its stop if one was requested. Returns undefined if
 * the run has ended, or is not on the given attempt. Lock a parent before its child.
 */
export async function lockRun(tx: DbClient, id: string, attempt?: number): Promise<Pick<Run, "stop"> | undefined> {
  const [row] = await tx.$queryRaw<Pick<Run, "stop">[]>`
    SELECT stop::text FROM runs
    WHERE id = ${id} AND "endedAt" IS NULL AND attempt = coalesce(${attempt ?? null}::int, attempt) FOR NO KEY UPDATE`;
  return row;
}
