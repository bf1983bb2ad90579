import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { lines, type Text } from "#core/text.ts";
import { describeWait, listOpenWaits, type OpenWait } from "#engine/gate/approvals/prompt.ts";
import { recheckEvidence } from "#machine/workspace/stored-evidence.ts";
import { runId } from "../request.ts";
import { getVisibleRun, type RunRow, type RunView, runText, toView } from "../view.ts";

/** `waitingFor` is left out unless a person has something to answer. */
export type RunWithWaits = RunView & { waitingFor?: OpenWait[] };

export async function withWaits(context: Context, row: RunRow): Promise<RunWithWaits> {
  const waitingFor = row.endedAt ? [] : await listOpenWaits(context.db, row.id);
  return { ...toView(context, row), ...(waitingFor.length > 0 && { waitingFor }) };
}

export function runWithWaitsText(run: RunWithWaits): Text {
  return lines([runText(run), ...(run.waitingFor ?? []).flatMap((wait) => ["", describeWait(wait)])]);
}

export const getRun = command({
  name: "runs.get",
  summary: "Show one run",
  input: z.strictObject({ id: runId }),
  positional: ["id"],
  async run(context, { id }) {
    const row = await getVisibleRun(context, id);
    return withWaits(context, { ...row, evidence: await recheckEvidence(context, row) });
  },
  text: runWithWaitsText,
});
