import { z } from "zod";
import { command, requireGrant } from "#core/command.ts";
import { code } from "#core/text.ts";
import { MODES } from "#core/words.ts";
import { control } from "../control.ts";
import { runId } from "../request.ts";
import { toView } from "../view.ts";

export const setRunMode = command({
  name: "runs.mode",
  summary: "Change a live run's mode, from its next call on",
  input: z.strictObject({ id: runId, mode: z.enum(MODES) }),
  positional: ["id", "mode"],
  async run(context, { id, mode }) {
    if (mode === "bypass") requireGrant(context.actor, "gate:bypass");
    return toView(
      context,
      await control(
        context,
        id,
        "change the mode of",
        { type: "mode_changed", mode, by: context.actor.name },
        { mode },
      ),
    );
  },
  text: (run) => [code(run.id), " is now in ", code(run.mode), " mode."],
});
