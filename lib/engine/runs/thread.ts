import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { keyOfOrigin, type Origin } from "#core/origin.ts";
import { findChannel, visibleChannels } from "#platform/access/channels.ts";
import { isSharedWith, visibleRuns } from "#platform/access/visibility.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma, Run } from "#platform/db/generated/client.ts";
import { presetOf } from "#platform/db/run-row.ts";
import { historiesOf } from "./audience.ts";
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
  // Having commented on the pull request of someone's personal thread does not let a person into that thread.
  const asGuest = isChild || channel ? {} : { audience: { not: "forge" as const } };
  if (!(await db.run.findFirst({ where: { threadId, ...asGuest, ...visibleRuns(actor) }, select: { id: true } })))
    return false;
  if (isChild || actor.admin || isSharedWith(actor, threadId)) return true;
  // Someone who was taken out of a shared thread still sees their own runs, but its workspace is not theirs.
  if (!channel) return (await db.threadShare.count({ where: { threadId } })) === 0;
  if (!channel.private) return true;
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

/** Returns the key of the history that belongs to one side of a thread: the forge's or the team's. */
async function historyOfSide(db: DbClient, threadId: string, isForge: boolean): Promise<string> {
  const { first, forge, team } = historiesOf(threadId);
  // In 0.1.0 both sides shared the first workspace, so it is the team's if one of their runs has ever used it.
  const isFirstTheTeams =
    !(await originOf(db, threadId)) ||
    (await db.run.count({ where: { history: first, audience: { not: "forge" } } })) > 0;
  if (isFirstTheTeams) return isForge ? forge : first;
  return isForge ? first : team;
}

/** Returns what the next run takes over. The forge and the team each keep their own choices and workspace. */
async function inheritance(
  { db }: Context,
  newest: Run,
  isForge: boolean,
): Promise<Pick<ThreadState, "agents" | "kept" | "history">> {
  const staysInTeam = !isForge && newest.audience !== "forge";
  const history = staysInTeam ? newest.history : await historyOfSide(db, newest.threadId, isForge);
  const last = staysInTeam
    ? newest
    : await db.run.findFirst({ where: { history, parentId: null }, orderBy: NEWEST_FIRST });
  // A side's first run takes the agent too, so that a stranger's issue does not reach a writer by default.
  const previous = last ?? newest;
  return { history, agents: [previous.agent, presetOf(previous).base], kept: last ? keptChoices(last) : undefined };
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
  if (!options.isInvited && !(await maySee(context, newest, parentId !== undefined)))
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
