import { z } from "zod";
import { command } from "#core/command.ts";
import { code } from "#core/text.ts";
import { control, requestStop } from "../control.ts";
import { finish } from "../finish.ts";
import { isAbandoned } from "../queue/queue.ts";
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
    const stop = { mode, by: context.actor.name };
    await control(context, id, "stop", (tx) => requestStop(context, tx, id, stop));
    // Runs that no worker holds are ended here, because they could wait a long time for one.
    const where = { OR: [{ id }, { parentId: id }], endedAt: null };
    for (const run of await context.db.run.findMany({ where, orderBy: { id: "desc" } })) {
      const isParked = mode === "hard" && run.kind === "workflow";
      if (run.status === "queued" || isParked || isAbandoned(context, run))
        await finish(context, run, { status: "stopped" });
    }
    return toView(context, await getVisibleRun(context, id));
  },
  text: (run) => ["Stopping ", code(run.id), "."],
});
