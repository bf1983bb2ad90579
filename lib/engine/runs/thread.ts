import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { keyOfOrigin, type Origin } from "#core/origin.ts";
import { findChannel, visibleChannels } from "#platform/access/channels.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Prisma, Run } from "#platform/db/generated/client.ts";
import { presetOf } from "#platform/db/run-row.ts";
import { forgeHistoryOf } from "./audience.ts";
import type { ThreadDefaults } from "./choose.ts";
import { keptChoices } from "./kept-choices.ts";
import { originOf } from "./origin.ts";
import type { RunOptions, RunRequest } from "./request.ts";
import { type RunRow, withRequesterAndChannel } from "./view.ts";

export interface ThreadState extends ThreadDefaults {
  id: string;
  /** The run that a message would be steered into. */
  live?: RunRow;
  newestRunId?: string;
  /** The key of the turns and workspace that the next run shares, if that is not the thread's id. */
  history?: string;
  /** Set if this request begins the thread of an outside place. */
  newOrigin?: Origin;
}

/** Ids come from the nodes' clocks, which may differ, so a live run comes first whatever its id. */
export const NEWEST_FIRST: Prisma.RunOrderByWithRelationInput[] = [
  { endedAt: { sort: "desc", nulls: "first" } },
  { id: "desc" },
];

async function maySee({ db, actor }: Context, { threadId, channel }: RunRow, isChild: boolean): Promise<boolean> {
  if (!(await db.run.findFirst({ where: { threadId, ...visibleRuns(actor) }, select: { id: true } }))) return false;
  if (isChild || !channel?.private) return true;
  // Someone who has left the channel still sees their own runs, but the model would tell them of the others'.
  const isInside = await db.channel.count({ where: { id: channel.id, ...visibleChannels(actor) } });
  return isInside > 0 || (await db.run.count({ where: { threadId, requesterId: { not: actor.id } } })) === 0;
}

/** Version 0.1.0 named GitHub's threads like this. A new thread with such an id would pass for one of them. */
const RESERVED_ID = /^gh-(issue|pull)-\d/i;

async function findThreadId(
  { db }: Context,
  { thread }: RunRequest,
  { parentId, origin }: RunOptions,
): Promise<string | undefined> {
  if (parentId) return (await db.run.findUniqueOrThrow({ where: { id: parentId } })).threadId;
  const originKey = !thread && origin && keyOfOrigin(origin);
  return originKey ? (await db.thread.findUnique({ where: { originKey }, select: { id: true } }))?.id : thread;
}

/** Returns what the next run takes over. Where a forge joined the thread later, each side keeps its own choices and workspace. */
async function inheritance(
  { db }: Context,
  newest: Run,
  isForge: boolean,
): Promise<Pick<ThreadState, "agents" | "kept" | "history">> {
  const { threadId } = newest;
  const isSplit = (isForge || newest.audience === "forge") && !(await originOf(db, threadId));
  const history = isSplit && isForge ? forgeHistoryOf(threadId) : threadId;
  const last = isSplit ? await db.run.findFirst({ where: { history, parentId: null }, orderBy: NEWEST_FIRST }) : newest;
  if (!last) return { history };
  return { history, agents: [last.agent, presetOf(last).base], kept: keptChoices(last) };
}

/** Loads the thread that a request belongs to, or describes a new one. */
export async function loadThread(context: Context, request: RunRequest, options: RunOptions): Promise<ThreadState> {
  const { db, actor } = context;
  const { parentId } = options;
  const id = await findThreadId(context, request, options);
  const newest = id
    ? await db.run.findFirst({
        where: { threadId: id, parentId: null },
        orderBy: NEWEST_FIRST,
        include: withRequesterAndChannel,
      })
    : null;
  if (!id || !newest) {
    if (id && RESERVED_ID.test(id))
      throw new AppError("invalid", `There is no thread ${id}, and ids of that form are reserved. Choose another.`);
    const named = request.channel ?? context.channelId;
    return {
      id: id ?? newId("thr"),
      repo: null,
      newOrigin: id ? undefined : options.origin,
      channel: named === undefined ? null : await findChannel(db, actor, named),
    };
  }
  if (!(await maySee(context, newest, parentId !== undefined)))
    throw new AppError("not_found", `There is no thread ${id} that you can see.`);
  const thread = { id, channel: newest.channel, repo: newest.repo };
  return parentId
    ? thread
    : {
        ...thread,
        ...(await inheritance(context, newest, options.audience === "forge")),
        newestRunId: newest.id,
        live: newest.endedAt ? undefined : newest,
      };
}
