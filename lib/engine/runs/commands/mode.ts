import { z } from "zod";
import { command, requireGrant } from "#core/command.ts";
import { MODES } from "#core/constants.ts";
import { code } from "#core/text.ts";
import { appendIn } from "#platform/record/append.ts";
import { control, wake } from "../control.ts";
import { keptChoices, withNamed } from "../kept-choices.ts";
import { runId } from "../request.ts";
import { toView } from "../view.ts";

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
      return true;
    });
    return toView(context, run);
  },
  text: (run) => [code(run.id), " is now in ", code(run.mode), " mode."],
});
