import { z } from "zod";
import { type Context, command, requireGrant } from "#core/command.ts";
import { MODES } from "#core/constants.ts";
import { code } from "#core/text.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { control, wake } from "../control.ts";
import { keptChoices, withNamed } from "../kept-choices.ts";
import { runId } from "../request.ts";
import { toView } from "../view.ts";

/** A run's children push to its branch, so it is not only reading until they are too. */
async function putChildrenInPlanMode(context: Context, tx: Transaction, parentId: string): Promise<void> {
  for (const { id, mode } of await tx.run.findMany({ where: { parentId, endedAt: null }, orderBy: { id: "asc" } })) {
    const events = [{ type: "mode_changed" as const, mode: "plan" as const, by: context.actor.name }];
    if (mode !== "plan" && (await appendIn(tx, id, { events })))
      await wake(context, tx, await tx.run.update({ where: { id }, data: { mode: "plan" } }));
    await putChildrenInPlanMode(context, tx, id);
  }
}

export const setRunMode = command({
  name: "runs.mode",
  summary: "Change a live run's mode, from its next call on",
  input: z.strictObject({ id: runId, mode: z.enum(MODES) }),
  positional: ["id", "mode"],
  async run(context, { id, mode }) {
    if (mode === "bypass") requireGrant(context.actor, "gate:bypass");
    const run = await control(context, id, "change the mode of", async (tx) => {
      const events = [{ type: "mode_changed" as const, mode, by: context.actor.name }];
      if (!(await appendIn(tx, id, { events }))) return false;
      const kept = withNamed(keptChoices(await tx.run.findUniqueOrThrow({ where: { id } })), { mode }, context.actor);
      await wake(context, tx, await tx.run.update({ where: { id }, data: { mode, keptChoices: kept } }));
      if (mode === "plan") await putChildrenInPlanMode(context, tx, id);
      return true;
    });
    return toView(context, run);
  },
  text: (run) => [code(run.id), " is now in ", code(run.mode), " mode."],
});
