import { z } from "zod";
import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { headline } from "#core/text.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { loadReadableTitles } from "./readable-titles.ts";

export const threadField = z.string().trim().min(1).max(100).describe("The thread's id");

const withMembers = {
  channel: true,
  otherRepos: true,
  shares: { include: { user: true }, orderBy: { user: { name: "asc" } } },
  runs: { where: { parentId: null }, orderBy: { id: "asc" }, take: 1, include: { requester: true } },
} as const;

type ThreadRow = Prisma.ThreadGetPayload<{ include: typeof withMembers }>;

export interface SharedThread extends ThreadRow {
  firstRun: ThreadRow["runs"][number];
  /** The person whom it was handed to, or else the one who began it. */
  owner: ThreadRow["shares"][number]["user"];
}

export interface ThreadView {
  id: string;
  url: string;
  title: string;
  owner: string;
  /** The others who can see and steer it. */
  sharedWith: string[];
  /** The person who began it, and so cannot be removed. */
  startedBy: string;
  isInSlack: boolean;
  /** Whether the current user may rename it, share it and hand it over. */
  mayManage: boolean;
}

/** Loads a thread with the people that it is shared with. One that the actor cannot see is reported as not found. */
export async function getThread({ db, actor }: Context, id: string): Promise<SharedThread> {
  const thread = await db.thread.findFirst({ where: { id, runs: { some: visibleRuns(actor) } }, include: withMembers });
  const firstRun = thread?.runs[0];
  if (!thread || !firstRun) throw new AppError("not_found", `There is no thread ${id} that you can see.`);
  return { ...thread, firstRun, owner: thread.shares.find(({ handedAt }) => handedAt)?.user ?? firstRun.requester };
}

const mayManage = ({ actor }: Context, { owner, firstRun }: SharedThread): boolean =>
  actor.admin || actor.id === owner.id || actor.id === firstRun.requesterId;

export async function getManagedThread(context: Context, id: string): Promise<SharedThread> {
  const thread = await getThread(context, id);
  if (!mayManage(context, thread))
    throw new AppError("forbidden", `This thread is ${thread.owner.name}'s, so ask them or an admin.`);
  return thread;
}

export async function viewThread(context: Context, id: string): Promise<ThreadView> {
  const { db, actor, urls } = context;
  const thread = await getThread(context, id);
  const { owner, firstRun, shares } = thread;
  const [slackThreads, titles, firstSeen] = await Promise.all([
    db.slackThread.count({ where: { threadId: id } }),
    loadReadableTitles(db, actor, [id]),
    db.run.findFirstOrThrow({ where: { threadId: id, ...visibleRuns(actor) }, orderBy: { id: "asc" } }),
  ]);
  return {
    id,
    url: `${urls.public}/chat/${id}`,
    title: titles.get(id) ?? headline(firstSeen.request),
    owner: owner.name,
    sharedWith: shares.filter(({ userId }) => userId !== owner.id).map(({ user }) => user.name),
    startedBy: firstRun.requester.name,
    isInSlack: slackThreads > 0,
    mayManage: mayManage(context, thread),
  };
}
