import { z } from "zod";
import { type Context, hasGrant } from "#core/command.ts";
import type { Status } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { code, headline, type Text } from "#core/text.ts";
import { takeLeadingWords } from "#engine/runs/leading-words.ts";
import { visibleChannels } from "#platform/access/channels.ts";
import { isHiddenRepo } from "#platform/access/repo-rights.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import { loadLayers } from "#platform/config/layers.ts";
import { resolve } from "#platform/config/resolve.ts";
import type { Schedule } from "#platform/db/generated/client.ts";
import { nextTime } from "./clock.ts";

export const byId = z.strictObject({ id: z.string().trim().min(1).max(100).describe("The schedule's id") });

export interface ScheduleView
  extends Pick<
    Schedule,
    "id" | "cron" | "timezone" | "text" | "agent" | "repo" | "post" | "paused" | "failures" | "error"
  > {
  owner: string;
  /** The channel's name. */
  channel: string | null;
  nextAt: string | null;
  lastRun: { id: string; status: Status; createdAt: string } | null;
  /** Whether the current user may change the schedule. */
  mayChange: boolean;
}

const mayChange = ({ actor }: Context, { userId }: Schedule): boolean =>
  userId === actor.id || hasGrant(actor, "runs:write");

/** Returns the repo of the schedule's next run: the one that it names, or else the one in its owner's settings. */
async function repoOf({ db, config }: Context, schedule: Schedule): Promise<string | null> {
  const named = schedule.repo ?? takeLeadingWords(schedule.text.trim()).repo;
  if (named) return named;
  const [user, channel] = await Promise.all([
    db.user.findUniqueOrThrow({ where: { id: schedule.userId } }),
    db.channel.findUnique({ where: { id: schedule.channel ?? "" } }),
  ]);
  return resolve<string>(await loadLayers(db, config.current, { user, channel }), "repo")?.value ?? null;
}

async function isInHiddenRepo(context: Context, schedule: Schedule): Promise<boolean> {
  const repos = [await repoOf(context, schedule), takeLeadingWords(schedule.text.trim()).repo];
  return repos.some((repo) => isHiddenRepo(context.actor, repo));
}

/** Returns the schedules that the actor can see, which are those whose runs they can see. */
export async function findVisibleSchedules(context: Context, id?: string): Promise<Schedule[]> {
  const { db, actor } = context;
  if (actor.admin) return db.schedule.findMany({ where: { id }, orderBy: { id: "asc" } });
  const channels = await db.channel.findMany({ where: visibleChannels(actor), select: { id: true } });
  const inChannel = {
    channel: { in: channels.map((channel) => channel.id) },
    OR: [{ runId: null }, { run: visibleRuns(actor) }],
  };
  const rows = await db.schedule.findMany({
    where: { id, OR: [{ userId: actor.id }, inChannel] },
    orderBy: { id: "asc" },
  });
  if (actor.repos.hidden.length === 0) return rows;
  const hidden = await Promise.all(rows.map((row) => isInHiddenRepo(context, row)));
  return rows.filter((_, index) => !hidden[index]);
}

export async function getEditableSchedule(context: Context, id: string): Promise<Schedule> {
  const [found] = await findVisibleSchedules(context, id);
  if (!found) throw new AppError("not_found", `There is no schedule ${id}.`);
  if (!mayChange(context, found))
    throw new AppError("forbidden", "Only its owner, or someone with the runs:write grant, may change this schedule.");
  return found;
}

export async function toView(context: Context, schedule: Schedule): Promise<ScheduleView> {
  const { db } = context;
  const { id, cron, timezone, text, agent, repo, post, paused, failures, error, userId, runId } = schedule;
  const [owner, channel, run] = await Promise.all([
    db.user.findUnique({ where: { id: userId } }),
    db.channel.findUnique({ where: { id: schedule.channel ?? "" } }),
    db.run.findFirst({
      where: { id: runId ?? "", ...visibleRuns(context.actor) },
      select: { id: true, status: true, createdAt: true },
    }),
  ]);
  return {
    id,
    cron,
    timezone,
    text,
    agent,
    repo,
    post,
    paused,
    failures,
    error,
    owner: owner?.name ?? userId,
    channel: channel?.name ?? null,
    nextAt: paused ? null : (nextTime(context, schedule)?.toISOString() ?? null),
    lastRun: run && { ...run, createdAt: run.createdAt.toISOString() },
    mayChange: mayChange(context, schedule),
  };
}

export function scheduleLine({
  id,
  cron,
  timezone,
  text,
  owner,
  paused,
  nextAt,
  error,
  post,
  channel,
}: ScheduleView): Text {
  const posted = post ? `, posted in #${channel}` : "";
  const state = paused ? `paused${error ? ` (${headline(error)})` : ""}` : `next at ${nextAt}`;
  return [code(id), " ", code(cron), ` ${timezone}, as ${owner}${posted}, ${state}: ${headline(text, 60)}`];
}
