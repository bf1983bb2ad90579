import { z } from "zod";
import { command } from "#core/command.ts";
import { code } from "#core/text.ts";
import { control } from "../control.ts";
import { finish } from "../finish.ts";
import { runId } from "../request.ts";
import { getVisibleRun, toView } from "../view.ts";

export const stopRun = command({
  name: "runs.stop",
  summary: "Stop a run",
  input: z.strictObject({
    id: runId,
    mode: z.enum(["soft", "hard"]).default("soft").describe("soft lets the model write up first"),
  }),
  positional: ["id"],
  async run(context, { id, mode }) {
    const run = await control(
      context,
      id,
      "stop",
      { type: "stop_requested", mode, by: context.actor.name },
      { stop: mode },
    );
    if (run.status === "queued") await finish(context, run, { status: "stopped" });
    return toView(context, await getVisibleRun(context, id));
  },
  text: (run) => ["Stopping ", code(run.id), "."],
});
