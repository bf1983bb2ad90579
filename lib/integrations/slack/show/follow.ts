import { log } from "#core/log.ts";
import type { SlackRun } from "#platform/db/generated/client.ts";
import { ANY_RUN } from "#platform/record/topics.ts";
import type { Bot } from "../bot.ts";
import { allPages } from "../pages.ts";
import { isFinal, pause, persist } from "../retry.ts";
import { TO_SHOW } from "../topics.ts";
import { workThrough } from "../work-through.ts";
import type { Shown } from "./blocks.ts";
import { messagesFor } from "./messages.ts";
import { Progress } from "./progress.ts";

/** A busy run's record is read at most this often, and a quiet one's clock moves this often. */
const REST_MS = 400;
const TICK_MS = 10_000;

interface Posted {
  /** Empty if Slack will not take the message. */
  ts: string;
  /** What it was last given, if this node knows. */
  shown?: Shown;
  edited?: Promise<void>;
}

async function findMarked(bot: Bot, { channel, threadTs }: SlackRun, mark: string): Promise<string | undefined> {
  const found = await allPages(
    (paging) => bot.web.conversations.replies({ channel, ts: threadTs, include_all_metadata: true, ...paging }),
    (page) => page.messages?.filter(({ metadata }) => Object(metadata?.event_payload).mark === mark),
  );
  return found[0]?.ts;
}

/** Posts a message unless it has been. Slack has no idempotency key, so after a try with no known result the thread is searched. */
async function postOnce(bot: Bot, row: SlackRun, shown: Shown): Promise<Posted> {
  const { db } = bot.services;
  const id = { runId: row.runId, key: shown.key };
  const where = { runId_key: id };
  const mark = `${id.runId}/${id.key}`;
  const tried = await db.slackPost.findUnique({ where });
  if (tried?.ts) return { ts: tried.ts };
  try {
    const found = tried ? await findMarked(bot, row, mark) : undefined;
    if (!found && shown.stale) return { ts: "" };
    if (!tried) await db.slackPost.create({ data: id });
    const ts = found ?? (await bot.sender.post(row, shown, mark));
    await db.slackPost.update({ where, data: { ts } });
    return { ts, shown: found ? undefined : shown };
  } catch (error) {
    if (!isFinal(error)) throw error;
    log.warn({ err: error, run: row.runId }, "Slack refused a message");
    return { ts: "" };
  }
}

/** Brings a run's thread into line with its record, again and again, until the run has ended and all has arrived. */
async function follow(bot: Bot, row: SlackRun): Promise<void> {
  const { services, sender, signal } = bot;
  const { bus, db } = services;
  const progress = new Progress(row.runId);
  const posts = new Map<string, Posted>();

  async function show(shown: Shown): Promise<void> {
    const post = posts.get(shown.key) ?? (await postOnce(bot, row, shown));
    posts.set(shown.key, post);
    if (!post.ts || !shown.state || JSON.stringify(post.shown) === JSON.stringify(shown)) return;
    post.edited = sender.edit(row.channel, post.ts, shown, post.shown?.state !== shown.state);
    post.shown = shown;
  }

  /** True when nothing is left to show. */
  async function update(): Promise<boolean> {
    await progress.catchUp(services);
    const { run } = progress;
    for (const shown of run ? messagesFor(run, progress, row.asker) : []) await show(shown);
    if (run && !run.endedAt) return false;
    await Promise.all([...posts.values()].map(({ edited }) => edited));
    signal.throwIfAborted();
    await db.slackRun.deleteMany({ where: { runId: row.runId } });
    return true;
  }

  let nudged = Promise.withResolvers<void>();
  const isOurs = (id: string): boolean => id === row.runId || progress.read.has(id);
  const unsubscribe = bus.subscribe<string>(ANY_RUN, (id) => isOurs(id) && nudged.resolve());
  while (!signal.aborted && !(await persist("could not show a run in Slack", signal, update))) {
    await pause(REST_MS, signal);
    await Promise.race([nudged.promise, pause(TICK_MS, signal)]);
    nudged = Promise.withResolvers();
  }
  unsubscribe();
}

export function showRuns(bot: Bot): Promise<void> {
  return workThrough<SlackRun>(bot, TO_SHOW, {
    find: (notIn) => bot.services.db.slackRun.findMany({ where: { runId: { notIn } }, orderBy: { runId: "asc" } }),
    idOf: ({ runId }) => runId,
    work: (row) => follow(bot, row),
  });
}
