import { z } from "zod";
import { command } from "#core/command.ts";
import { ofType, type RunEvent } from "#core/events.ts";
import { runId } from "#engine/runs/request.ts";
import { getVisibleRun, type RunView, toView, withRequesterAndChannel } from "#engine/runs/view.ts";
import { isApproval, type PinnedReview, type Verdict } from "#features/review/events.ts";
import { presetOf, WRITING_RUNS } from "#platform/db/run-row.ts";
import { toEvent } from "#platform/record/read.ts";

export interface VerdictView extends Verdict {
  approved: boolean;
}

export interface ChildView {
  run: RunView;
  /** The commit that the child run reviewed. */
  head: string | null;
  verdict?: VerdictView;
}

export interface WorkflowView {
  isShip: boolean;
  children: ChildView[];
  /** The pull request for the run's branch, if another run in the thread opened it. */
  pull?: { number: number; url: string };
  review?: PinnedReview & { verdict?: VerdictView };
}

function latestVerdict(events: RunEvent[]): VerdictView | undefined {
  const verdict = ofType(events, "verdict").at(-1);
  return verdict && { ...verdict, approved: isApproval(verdict) };
}

export const workflowView = command({
  name: "runs.workflow",
  summary: "A run's children, pull request and review",
  internal: true,
  input: z.strictObject({ id: runId }),
  async run(context, { id }): Promise<WorkflowView> {
    const run = await getVisibleRun(context, id);
    // A parent and its children share a requester and a channel, so anyone who can see the parent can see the children.
    const children = await context.db.run.findMany({
      where: { parentId: id },
      orderBy: { createdAt: "asc" },
      include: withRequesterAndChannel,
    });
    const sameBranch = { threadId: run.threadId, ...WRITING_RUNS };
    const rows = await context.db.event.findMany({
      where: {
        OR: [
          { runId: id, type: { in: ["review_pinned", "verdict"] } },
          { runId: { in: children.map((child) => child.id) }, type: "verdict" },
          ...(presetOf(run).identity === "write" ? [{ run: sameBranch, type: "pull_request" }] : []),
        ],
      },
      orderBy: [{ runId: "asc" }, { seq: "asc" }],
    });
    const eventsOf = (wantedId: string): RunEvent[] =>
      rows.filter(({ runId }) => runId === wantedId).map((row) => toEvent(row));
    const pulls = rows.filter(({ type }) => type === "pull_request");
    const [pinned] = ofType(eventsOf(id), "review_pinned");
    return {
      isShip: presetOf(run).base === "ship",
      children: children.map((child) => ({
        run: toView(context, child),
        head: child.ref,
        verdict: latestVerdict(eventsOf(child.id)),
      })),
      pull: pulls.some(({ runId }) => runId === id) ? undefined : (pulls.at(-1)?.data as WorkflowView["pull"]),
      review: pinned && { ...pinned, verdict: latestVerdict(eventsOf(id)) },
    };
  },
});
