import { command } from "#core/command.ts";
import { formKey } from "#core/idempotency.ts";
import { requestSchema } from "#engine/runs/request.ts";
import { runText, toView } from "#engine/runs/view.ts";
import { startScheduledRun } from "../fire.ts";
import { byId, getEditableSchedule } from "../view.ts";

export const runSchedule = command({
  name: "schedules.run",
  summary: "Start a schedule's run now, as its owner",
  input: byId.extend({ idempotencyKey: requestSchema.shape.idempotencyKey }),
  positional: ["id"],
  startsRuns: true,
  async run(context, { id, idempotencyKey: requestedKey }) {
    // The run belongs to the schedule's owner, so scope the key to stop it from matching one of their other runs.
    const idempotencyKey = formKey(requestedKey, id, context.actor.id);
    return toView(
      context,
      await startScheduledRun(context, await getEditableSchedule(context, id), { idempotencyKey }),
    );
  },
  text: runText,
});
