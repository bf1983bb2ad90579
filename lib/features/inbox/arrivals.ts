import type { Services } from "#core/services.ts";
import { READY } from "#features/pulls/filters.ts";
import { holdersOf } from "#platform/access/groups.ts";
import { handOverId, readyPullId } from "./items.ts";

/** When a pull request became ready is not stored, so one counts as new for this long after its last push. */
const MAX_CHECKS_MS = 24 * 3_600_000;

/** Something that has just come into people's inboxes. */
export interface Arrival {
  /** The id of the inbox item. */
  id: string;
  runId: string;
  /** The ids of those whom it may concern. Each one's own inbox says whether it does. */
  people: string[];
  /** The requester's id, if the run is shown to them in Slack anyway. */
  askedInSlack?: string;
}

const OWNER = { shares: { where: { handedAt: { not: null } }, select: { userId: true } } } as const;
const RUN = { id: true, requesterId: true, surface: true, thread: { select: OWNER } } as const;

interface OwnedRun {
  id: string;
  requesterId: string;
  surface: string;
  thread: { shares: { userId: string }[] };
  parent?: { surface: string } | null;
}

function arrivalOf(id: string, run: OwnedRun, others: string[] = []): Arrival {
  const people = [run.requesterId, ...run.thread.shares.map(({ userId }) => userId), ...others];
  const askedInSlack = (run.parent ?? run).surface === "slack" ? run.requesterId : undefined;
  return { id, runId: run.id, people: [...new Set(people)], askedInSlack };
}

/** Lists what has come into anyone's inbox since a time. */
export async function listArrivals(services: Services, since: Date): Promise<Arrival[]> {
  const { db } = services;
  const recently = { gt: since };
  const [approvals, failed, handed, pulls] = await Promise.all([
    db.approval.findMany({
      where: { status: "pending", createdAt: recently },
      select: { id: true, escalated: true, run: { select: { ...RUN, parent: { select: { surface: true } } } } },
    }),
    db.run.findMany({ where: { status: "failed", parentId: null, endedAt: recently }, select: RUN }),
    db.threadShare.findMany({
      where: { handedAt: recently },
      include: { thread: { select: { runs: { take: 1, select: { id: true } } } } },
    }),
    db.pullRequest.findMany({
      where: { ...READY, headAt: { gt: new Date(since.getTime() - MAX_CHECKS_MS) } },
      include: { run: { select: RUN } },
    }),
  ]);
  const secondPeople = approvals.some(({ escalated }) => escalated) ? await holdersOf(services, "runs:write") : [];
  return [
    ...approvals.map(({ id, escalated, run }) =>
      arrivalOf(id, run, escalated ? secondPeople.map((user) => user.id) : []),
    ),
    ...failed.map((run) => arrivalOf(run.id, run)),
    // Checks pass after the run's last message in Slack, so its requester is told even if they asked there.
    ...pulls.map((pull) => ({ ...arrivalOf(readyPullId(pull), pull.run), askedInSlack: undefined })),
    ...handed.flatMap((share) =>
      share.thread.runs.map(({ id }) => ({ id: handOverId(share), runId: id, people: [share.userId] })),
    ),
  ];
}
