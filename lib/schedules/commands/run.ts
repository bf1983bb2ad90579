import { command } from "#core/command.ts";
import { runText, toView } from "#runs/view.ts";
import { fire } from "../fire.ts";
import { byId, getToChange } from "../view.ts";

export const runSchedule = command({
  name: "schedules.run",
  summary: "Start a schedule's run now, as its owner",
  input: byId,
  positional: ["id"],
  startsRuns: true,
  run: async (context, { id }) => toView(context, await fire(context, await getToChange(context, id))),
  text: runText,
});
