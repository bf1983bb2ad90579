import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { RunPolicy } from "#engine/gate/policy.ts";
import { type Choices, chooseRunSettings } from "#engine/runs/choose.ts";
import { withLeadingWords } from "#engine/runs/leading-words.ts";
import type { RunOptions, RunRequest } from "#engine/runs/request.ts";
import { submitTogether } from "#engine/runs/submit.ts";
import { mask } from "#platform/record/mask.ts";
import type { Cell } from "./cells.ts";
import { requireRunnableCheck } from "./check.ts";

function requireComparable(context: Context, { kind, agent, preset, mode }: Choices, check?: string): void {
  if (kind === "workflow")
    throw new AppError("invalid", `The ${agent} agent has no model of its own to compare. Use coding or review.`);
  const policy = { identity: preset.identity, mode, rules: context.config.current.permission };
  if (check) requireRunnableCheck(check, policy as Pick<RunPolicy, keyof typeof policy>);
}

/** Starts all of a comparison's runs or none, so a typo in the last cell costs nothing. Returns the comparison's id. */
export async function startComparison(
  context: Context,
  input: RunRequest,
  { cells, check, repeat }: { cells: Cell[]; check?: string; repeat: number },
): Promise<string> {
  const parsed = await withLeadingWords(context, input);
  if (parsed.model) throw new AppError("invalid", "Each cell names its own model, so leave model: out.");
  const id = newId("cmp");
  const plans = await Promise.all(
    cells.map(async ({ id: cell, harness, model }) => {
      const request = { ...parsed, model };
      const options: RunOptions = {
        harness: { value: harness, scope: "request" },
        inTransaction: async (tx, runId) => void (await tx.trial.create({ data: { runId, comparisonId: id, cell } })),
      };
      // A comparison ignores channel settings, and is not shared with a channel's members.
      const choices = await chooseRunSettings(context, request, options, { channel: null, repo: null });
      requireComparable(context, choices, check);
      return { request, options, choices };
    }),
  );
  const data = { id, userId: context.actor.id, request: mask(parsed.text), repo: plans[0]?.choices.repo, check };
  await submitTogether(context, Array.from({ length: repeat }, () => plans).flat(), (tx) =>
    tx.comparison.create({ data }),
  );
  return id;
}
