import { z } from "zod";
import { command } from "#core/command.ts";
import { runId } from "../request.ts";
import { getVisibleRun, runText, toView } from "../view.ts";

export const getRun = command({
  name: "runs.get",
  summary: "Show one run",
  input: z.strictObject({ id: runId }),
  positional: ["id"],
  run: async (context, { id }) => toView(context, await getVisibleRun(context, id)),
  text: runText,
});
