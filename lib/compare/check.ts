import { Fault } from "#core/errors.ts";
import type { LiveRun } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import { decide } from "#gate/decide.ts";
import type { RunPolicy } from "#gate/policy.ts";

/** A check that cannot run would read as failed in every cell, once all the runs had been paid for. */
export function requireRunnable(command: string, policy: Pick<RunPolicy, "identity" | "mode" | "rules">): void {
  if (policy.identity === "none") throw new Fault("invalid", "A check runs in a workspace, so it needs --repo.");
  const whole = { ...policy, branch: "switchboard/trial", repoRules: [], repeats: 0 };
  const verdict = decide({ tool: "bash", input: { command } }, { needs: "read" }, whole);
  if (verdict.decision === "refuse") throw new Fault("invalid", `The gate would refuse this check. ${verdict.reason}`);
}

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
