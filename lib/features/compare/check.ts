import { AppError } from "#core/errors.ts";
import type { EventData } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { decide } from "#engine/gate/decide.ts";
import type { RunPolicy } from "#engine/gate/policy.ts";
import type { RunGate } from "#engine/gate/run-gate.ts";
import type { RunContext } from "#engine/runs/hooks.ts";

const CALL_ID = "check";

/** Throws if the check cannot run. Otherwise it would fail in every cell, after all the runs had been paid for. */
export function requireRunnableCheck(command: string, policy: Pick<RunPolicy, "identity" | "mode" | "rules">): void {
  if (policy.identity === "none") throw new AppError("invalid", "A check runs in a workspace, so it needs --repo.");
  const fullPolicy = { ...policy, branch: "switchboard/trial", repoRules: [], repeats: 0 };
  const verdict = decide({ tool: "bash", input: { command } }, { needs: "read" }, fullPolicy);
  if (verdict.decision === "refuse")
    throw new AppError("invalid", `The gate would refuse this check. ${verdict.reason}`);
}

/** Runs a comparison's check in the workspace. Like any tool call, it is gated, sandboxed and recorded. */
export async function runCheck({ db, run, workspace }: RunContext, gate: RunGate): Promise<void> {
  const where = { runId: run.id };
  const trial = workspace && (await db.trial.findUnique({ where, include: { comparison: true } }));
  if (!trial?.comparison.check) return;
  if (trial.passed !== null) {
    // Keep the earlier result, unless the model has made more tool calls since the check ran.
    const newest = await db.event.findFirst({ where: { ...where, type: "tool_call" }, orderBy: { seq: "desc" } });
    if ((newest?.data as EventData["tool_call"] | undefined)?.callId === CALL_ID) return;
    await db.trial.update({ where, data: { passed: null } });
  }
  const call = { step: newId("check"), callId: CALL_ID, tool: "bash", input: { command: trial.comparison.check } };
  const { isError } = await gate.pass(call);
  await db.trial.update({ where, data: { passed: !isError } });
}
