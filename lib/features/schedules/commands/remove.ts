import { command } from "#core/command.ts";
import { code } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { unregisterSchedule } from "../clock.ts";
import { byId, getEditableSchedule } from "../view.ts";

export const removeSchedule = command({
  name: "schedules.remove",
  summary: "Remove a schedule. Its runs stay",
  input: byId,
  positional: ["id"],
  async run(context, { id }) {
    await getEditableSchedule(context, id);
    await context.db.$transaction(async (tx) => {
      await tx.schedule.deleteMany({ where: { id } });
      await unregisterSchedule(context, id, tx);
      await audit(tx, context.actor, "schedules.remove", { id });
    });
    return { id };
  },
  text: ({ id }) => ["Removed ", code(id), "."],
});
