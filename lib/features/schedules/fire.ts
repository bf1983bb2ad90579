import type { Context } from "#core/command.ts";
import { AppError, isAppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { withLeadingWords } from "#engine/runs/leading-words.ts";
import type { RunRequest } from "#engine/runs/request.ts";
import { submit } from "#engine/runs/submit.ts";
import type { RunRow } from "#engine/runs/view.ts";
import { loadActor } from "#platform/access/users.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run, Schedule } from "#platform/db/generated/client.ts";
import { enqueueShiftedTimes, unregisterSchedule } from "./clock.ts";

const MAX_FAILURES = 3;

export function buildScheduledRequest(
  context: Context,
  { text, agent, repo, channel }: Pick<Schedule, "text" | "agent" | "repo" | "channel">,
): Promise<RunRequest> {
  const fields = { agent: agent ?? undefined, repo: repo ?? undefined, channel: channel ?? undefined };
  return withLeadingWords(context, { ...fields, text });
}

async function countFailure(services: Services, tx: DbClient, id: string, error: string | null): Promise<void> {
  await tx.schedule.updateMany({ where: { id }, data: { failures: { increment: 1 }, error } });
  const { count } = await tx.schedule.updateMany({
    where: { id, failures: { gte: MAX_FAILURES } },
    data: { paused: true },
  });
  if (count > 0) await unregisterSchedule(services, id, tx);
}

/** Starts the schedule's run in a new thread, as its owner and with the owner's current grants. */
export async function startScheduledRun(
  services: Services,
  schedule: Schedule,
  { jobId, idempotencyKey }: { jobId?: string; idempotencyKey?: string },
): Promise<RunRow> {
  const { id, runId, userId } = schedule;
  const owner = await services.db.user.findUnique({ where: { id: userId } });
  if (!owner) throw new AppError("forbidden", "Its owner is no longer a user.");
  const context = { ...services, actor: await loadActor(services, owner), surface: "schedule" as const };
  const { run } = await submit(
    context,
    { ...(await buildScheduledRequest(context, schedule)), idempotencyKey },
    {
      post: schedule.post,
      async inTransaction(tx, newRunId) {
        const isIdle = !runId || (await tx.run.count({ where: { id: runId, endedAt: null } })) === 0;
        const moved =
          isIdle && (await tx.schedule.updateMany({ where: { id, runId }, data: { runId: newRunId, jobId } }));
        if (!moved || moved.count === 0) throw new AppError("conflict", "The schedule's last run has not ended yet.");
      },
    },
  );
  return run;
}

/** Handles a due schedule. It is skipped while its last run is live, and a refused request counts as a failure. */
export async function runDueSchedule(services: Services, id: string, jobId: string): Promise<void> {
  const schedule = await services.db.schedule.findUnique({ where: { id } });
  if (!schedule || schedule.paused || schedule.jobId === jobId) return;
  await enqueueShiftedTimes(services, schedule);
  await startScheduledRun(services, schedule, { jobId }).catch(async (error) => {
    if (!isAppError(error)) throw error;
    if (error.code !== "conflict")
      await services.db.$transaction((tx) => countFailure(services, tx, id, error.message));
  });
}

/** Updates a schedule's failure count when its run ends. A stopped run neither adds to the count nor resets it. */
export async function recordScheduleOutcome(services: Services, tx: DbClient, run: Run): Promise<void> {
  const schedule = run.surface === "schedule" && (await tx.schedule.findFirst({ where: { runId: run.id } }));
  if (!schedule) return;
  if (run.status === "failed") await countFailure(services, tx, schedule.id, run.error);
  if (run.status === "succeeded")
    await tx.schedule.updateMany({ where: { id: schedule.id }, data: { failures: 0, error: null } });
}
