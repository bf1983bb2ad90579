import type { AttemptContext } from "../hooks.ts";

const WAIT_MS = 7 * 24 * 3600_000;
const SHORT_WAIT_MS = 10 * 60_000;

/** A CLI command without a server holds the database, so only its own terminal can answer. */
const isOutOfReach = ({ alone }: AttemptContext): boolean => alone && !(process.stdin.isTTY && process.stderr.isTTY);

/** Returns how long the run may wait for a person. A scheduled run must not block its schedule for days. */
export async function waitLimitMs(context: AttemptContext): Promise<number> {
  const where = { threadId: context.run.threadId, parentId: null, endedAt: null, surface: "schedule" };
  return isOutOfReach(context) || (await context.db.run.count({ where })) > 0 ? SHORT_WAIT_MS : WAIT_MS;
}

/** Returns why nobody could answer this run's question, if that is so. */
export async function whyNobodyAnswers(context: AttemptContext): Promise<string | undefined> {
  if (isOutOfReach(context)) return "it was started by a script";
  const { trial, parent } = await context.db.run.findUniqueOrThrow({
    where: { id: context.run.id },
    select: { trial: true, parent: { select: { kind: true } } },
  });
  if (trial) return "it is part of a comparison";
  return parent && parent.kind !== "workflow" ? "another agent started it" : undefined;
}
