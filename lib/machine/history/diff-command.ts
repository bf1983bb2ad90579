import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { otherRepoPath } from "#core/paths.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import { findStoredDiff, readChanges, readPatch } from "./changes.ts";

export const stepNumber: z.ZodNumber = z
  .number()
  .int()
  .min(1)
  .max(2 ** 31 - 1);

export const runDiff = command({
  name: "runs.diff",
  summary: "Show what a run changed, committed or not",
  input: z.strictObject({
    id: z.string().trim().min(1).max(200).describe("The run's id"),
    step: stepNumber.optional().describe("Only what one call changed: the `seq` of its `tool_call` event"),
    branch: z.boolean().default(false).describe("The whole branch against its base, as the run left it"),
  }),
  positional: ["id"],
  verbatim: true,
  async run(context, { id, step, branch }) {
    const { db, actor } = context;
    if (step && branch) throw new AppError("invalid", "Give --step or --branch, not both.");
    const run = await db.run.findFirst({ where: { id, ...visibleRuns(actor) }, select: { repo: true } });
    if (!run) throw new AppError("not_found", `There is no run ${id}.`);
    const scope = step ?? (branch ? "branch" : "run");
    const stored = await findStoredDiff(db, id, scope);
    if (stored) return stored;
    const patches = await readChanges(context, id, scope, (store, comparison) => {
      const prefix = comparison.repo === run.repo ? "" : `${otherRepoPath(comparison.repo).slice(1)}/`;
      return readPatch(store, comparison, { prefix });
    });
    const cut = patches.findIndex(({ truncated }) => truncated);
    const shown = cut === -1 ? patches : patches.slice(0, cut + 1);
    return { diff: shown.map(({ diff }) => diff).join(""), truncated: cut !== -1 };
  },
  text: ({ diff, truncated }) =>
    (diff.replace(/\n$/, "") || "No changes.") + (truncated ? "\n[The rest is left out: it is too large.]" : ""),
});
