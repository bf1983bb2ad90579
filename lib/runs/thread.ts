import { findChannel, visibleChannels } from "#access/channels.ts";
import { visibleRuns } from "#access/visibility.ts";
import type { Context } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Prisma } from "#db/generated/client.ts";
import type { Precedent } from "./choose.ts";
import { keptChoices } from "./kept-choices.ts";
import type { RunRequest } from "./request.ts";
import { type RunRow, withNames } from "./view.ts";

export interface ThreadState extends Precedent {
  id: string;
  /** The run that a message would be steered into. */
  live?: RunRow;
  newestRunId?: string;
}

/** Ids come from the nodes' clocks, which may differ, so a live run comes first whatever its id. */
export const NEWEST: Prisma.RunOrderByWithRelationInput[] = [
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

/** Where a request lands: its thread as it stands, or a new one. */
export async function loadThread(
  context: Context,
  request: RunRequest,
  parentId: string | undefined,
): Promise<ThreadState> {
  const { db, actor } = context;
  const id = parentId ? (await db.run.findUniqueOrThrow({ where: { id: parentId } })).threadId : request.thread;
  const newest = id
    ? await db.run.findFirst({ where: { threadId: id, parentId: null }, orderBy: NEWEST, include: withNames })
    : null;
  if (!id || !newest) {
    const named = request.channel ?? context.channelId;
    return {
      id: id ?? newId("thr"),
      repo: null,
      channel: named === undefined ? null : await findChannel(db, actor, named),
    };
  }
  if (!(await maySee(context, newest, parentId !== undefined)))
    throw new Fault("not_found", `There is no thread ${id} that you can see.`);
  const thread = { id, channel: newest.channel, repo: newest.repo };
  return parentId
    ? thread
    : {
        ...thread,
        agents: [newest.agent, Object(newest.preset).base],
        kept: keptChoices(newest),
        newestRunId: newest.id,
        live: newest.endedAt ? undefined : newest,
      };
}
