// The inbox is not stored. It is read from the state of runs, so an item goes as soon as anyone has dealt with it.
import { type Actor, hasGrant } from "#core/command.ts";
import type { InboxKind } from "#core/inbox.ts";
import { headline } from "#core/text.ts";
import { askedLine } from "#core/waiting.ts";
import { mayAllow, openApprovals } from "#engine/gate/approvals/who-answers.ts";
import { READY, visiblePulls } from "#features/pulls/filters.ts";
import { loadReadableTitles } from "#features/threads/readable-titles.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma, PullRequest, Run, ThreadShare } from "#platform/db/generated/client.ts";

const MAX_OF_A_KIND = 100;
const KEPT_MS = 7 * 24 * 3_600_000;

export interface InboxItem {
  /** For a question, plan or held call, this is the approval's id. */
  id: string;
  kind: InboxKind;
  /** One line that says what is asked, or what happened. */
  text: string;
  /** The thread's title, or else the first line of the run's request. */
  title: string;
  run: string;
  thread: string;
  /** The page on which to deal with it: a path on the dashboard, or a forge's address. */
  href: string;
  /** False for someone else's run that the person could answer for. It is counted, but does not notify them. */
  isOwn: boolean;
  at: string;
}

function itemOf(run: Run, at: Date, item: Pick<InboxItem, "id" | "kind" | "text">): InboxItem {
  return {
    ...item,
    title: headline(run.request),
    run: run.id,
    thread: run.threadId,
    href: `/runs/${run.id}`,
    isOwn: true,
    at: at.toISOString(),
  };
}

/** A thread can be handed to the same person again, which is then a new item. */
export const handOverId = ({ threadId, handedAt }: ThreadShare): string => `${threadId}.${handedAt?.getTime()}`;

/** A pull request that becomes ready again after a push is a new item. */
export const readyPullId = ({ repo, number, head }: PullRequest): string => `${repo}.${number}.${head.slice(0, 12)}`;

async function listWaiting(db: DbClient, actor: Actor, handed: string[]): Promise<InboxItem[]> {
  const steerable = { OR: [{ requesterId: actor.id }, { threadId: { in: [...(actor.sharedThreads ?? [])] } }] };
  const approvals = await db.approval.findMany({
    where: { AND: [openApprovals(actor), hasGrant(actor, "runs:write") ? {} : { run: steerable }] },
    include: { run: true },
    orderBy: { id: "desc" },
    take: MAX_OF_A_KIND,
  });
  const answerable = await Promise.all(approvals.map((approval) => mayAllow(db, actor, approval)));
  return approvals
    .filter((_, index) => answerable[index])
    .map(({ run, ...approval }) => ({
      ...itemOf(run, approval.createdAt, { id: approval.id, kind: approval.kind, text: askedLine(approval) }),
      isOwn: approval.escalated || run.requesterId === actor.id || handed.includes(run.threadId),
    }));
}

/** A failure counts until its thread has a later run. A comparison shows its own failures. */
async function listFailed(db: DbClient, actor: Actor, own: Prisma.RunWhereInput): Promise<InboxItem[]> {
  const newest = { where: { parentId: null }, orderBy: { id: "desc" }, take: 1, select: { id: true } } as const;
  const runs = await db.run.findMany({
    where: {
      AND: [own, visibleRuns(actor)],
      status: "failed",
      parentId: null,
      trial: null,
      endedAt: { gt: new Date(Date.now() - KEPT_MS) },
      dismissals: { none: { userId: actor.id, item: { startsWith: "run_" } } },
    },
    include: { thread: { select: { runs: newest } } },
    orderBy: { id: "desc" },
    take: MAX_OF_A_KIND,
  });
  return runs
    .filter(({ id, thread }) => thread.runs[0]?.id === id)
    .map((run) =>
      itemOf(run, run.endedAt ?? run.createdAt, { id: run.id, kind: "failed", text: headline(run.error ?? "", 200) }),
    );
}

/** A hand-over counts until the new owner has asked for something in the thread. */
async function listHanded(db: DbClient, actor: Actor, shares: ThreadShare[]): Promise<InboxItem[]> {
  const recent = shares.filter(({ handedAt }) => Number(handedAt) > Date.now() - KEPT_MS).slice(0, MAX_OF_A_KIND);
  const items = await Promise.all(
    recent.map(async (share) => {
      const { threadId } = share;
      const at = share.handedAt ?? new Date();
      const where = { threadId, parentId: null, ...visibleRuns(actor) };
      const run = await db.run.findFirst({ where, orderBy: { id: "desc" } });
      if (!run || (run.requesterId === actor.id && run.createdAt > at)) return [];
      const item = itemOf(run, at, { id: handOverId(share), kind: "handed", text: "This thread is now yours." });
      return { ...item, href: `/chat/${threadId}` };
    }),
  );
  return items.flat();
}

async function listReadyPulls(db: DbClient, actor: Actor, own: Prisma.RunWhereInput): Promise<InboxItem[]> {
  const pulls = await db.pullRequest.findMany({
    where: { AND: [READY, visiblePulls(actor), { run: own }] },
    include: { run: true },
    orderBy: { headAt: "desc" },
    take: MAX_OF_A_KIND,
  });
  return pulls.map((pull) => {
    const checks = pull.checks === "passed" ? "Its checks passed." : "The forge ran no checks on it.";
    const text = `${pull.repo} #${pull.number}: ${headline(pull.title, 200)}. ${checks}`;
    return { ...itemOf(pull.run, pull.headAt, { id: readyPullId(pull), kind: "pull", text }), href: pull.url };
  });
}

/** Returns what needs the actor, newest first. It holds only what they can answer or act on. */
export async function listInbox(db: DbClient, actor: Actor): Promise<InboxItem[]> {
  const shares = await db.threadShare.findMany({
    where: { userId: actor.id, handedAt: { not: null } },
    orderBy: { handedAt: "desc" },
  });
  const handed = shares.map(({ threadId }) => threadId);
  const own = { OR: [{ requesterId: actor.id }, { threadId: { in: handed } }] };
  const [waiting, ...news] = await Promise.all([
    listWaiting(db, actor, handed),
    listFailed(db, actor, own),
    listHanded(db, actor, shares),
    listReadyPulls(db, actor, own),
  ]);
  const where = { userId: actor.id, item: { in: news.flat().map(({ id }) => id) } };
  const dismissals = where.item.in.length > 0 ? await db.inboxDismissal.findMany({ where }) : [];
  const dismissed = new Set(dismissals.map(({ item }) => item));
  const items = [...waiting, ...news.flat().filter(({ id }) => !dismissed.has(id))];
  const titles = await loadReadableTitles(
    db,
    actor,
    items.map(({ thread }) => thread),
  );
  return items
    .map((item) => ({ ...item, title: titles.get(item.thread) ?? item.title }))
    .sort((a, b) => b.at.localeCompare(a.at));
}
