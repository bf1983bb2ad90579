import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { visibleRuns } from "#platform/access/visibility.ts";

export const runDiff = command({
  name: "runs.diff",
  summary: "Show what a run changed, committed or not",
  input: z.strictObject({ id: z.string().trim().min(1).max(200).describe("The run's id") }),
  positional: ["id"],
  verbatim: true,
  async run({ db, actor }, { id }) {
    if (!(await db.run.findFirst({ where: { id, ...visibleRuns(actor) }, select: { id: true } })))
      throw new AppError("not_found", `There is no run ${id}.`);
    const stored = await db.runDiff.findUnique({ where: { runId: id } });
    return { diff: stored?.diff ?? "", truncated: stored?.truncated ?? false };
  },
  text: ({ diff, truncated }) =>
    (diff.replace(/\n$/, "") || "No changes.") + (truncated ? "\n[The rest is left out: it is too large.]" : ""),
});
