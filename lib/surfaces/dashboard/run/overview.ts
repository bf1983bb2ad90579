import { z } from "zod";
import { command } from "#core/command.ts";
import { ofType } from "#core/events.ts";
import { mayBeSecondPerson } from "#engine/gate/approvals/second-person.ts";
import { originOf } from "#engine/runs/origin.ts";
import { runId } from "#engine/runs/request.ts";
import { toView } from "#engine/runs/view.ts";
import { mayControl } from "#platform/access/visibility.ts";
import { toEvent } from "#platform/record/read.ts";
import { allowedModes } from "../choices.ts";
import { openRun } from "./reader.ts";
import { rerunBlocker } from "./rerun.ts";
import { readTimeline } from "./timeline.ts";

export const runOverview = command({
  name: "dashboard.run",
  summary: "Sum up a run, and say what the viewer may do with it",
  internal: true,
  input: z.strictObject({ id: runId }),
  async run(context, { id }) {
    const { db, sql, actor } = context;
    const { run, own } = await openRun(context, id);
    const latest = (type: string) =>
      db.event.findMany({ where: { runId: id, type }, orderBy: { seq: "desc" }, take: 1 });
    const [timeline, origin, trial, ...rows] = await Promise.all([
      readTimeline(sql, run),
      originOf(db, run.threadId),
      db.trial.findFirst({ where: { runId: id, ...(!actor.admin && { comparison: { userId: actor.id } }) } }),
      latest("checklist"),
      db.event.findMany({ where: { runId: id, type: "pull_request" }, orderBy: { seq: "desc" } }),
      db.event.findMany({ where: { runId: id, seq: 1 } }),
    ]);
    const events = rows.flat().map((row) => toEvent(row, { own }));
    const pulls = ofType(events, "pull_request");
    const view = toView(context, run);
    return {
      run: view,
      own,
      /** True if the run calls no model itself and its children do the work. */
      delegates: run.kind === "workflow" && run.modelCalls === 0,
      /** The totals up to event `seq`. A live page updates them from later events. */
      progress: {
        seq: run.lastSeq,
        usage: view.usage,
        timeline,
        checklist: ofType(events, "checklist")[0]?.items ?? [],
      },
      origin,
      /** What the model was told about the trigger's payload, the issue or the pull request. */
      background: origin && ofType(events, "message")[0]?.context,
      attachments: ofType(events, "message")[0]?.attachments,
      /** The newest pull request in each repo, with the main repo's first. */
      pullRequests: [...new Map(pulls.toReversed().map((pull) => [pull.repo ?? "", pull]))]
        .sort(([a], [b]) => a.localeCompare(b))
        .map(([, pull]) => pull),
      comparison: trial?.comparisonId,
      stopping: run.stop !== null,
      canControl: mayControl(actor, run),
      isSecondPerson: await mayBeSecondPerson(db, actor, run),
      modes: allowedModes(actor),
      whyNotAgain: rerunBlocker(run, context.actor),
    };
  },
});
