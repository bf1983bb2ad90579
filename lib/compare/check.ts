import type { LiveRun } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";

/** Runs a comparison's check on what the model left. It is a call like any other: gated, sandboxed and recorded. */
export async function runCheck({ db }: Services, run: LiveRun): Promise<undefined> {
  const trial =
    run.workspace && (await db.trial.findUnique({ where: { runId: run.id }, include: { comparison: true } }));
  if (!trial?.comparison.check) return;
  const { isError } = await run.gate.pass({
    step: `check_${run.attempt}_${Date.now()}`,
    callId: "check",
    tool: "bash",
    input: { command: trial.comparison.check },
  });
  await db.trial.update({ where: { runId: run.id }, data: { passed: !isError } });
}
