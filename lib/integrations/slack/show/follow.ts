import { pause } from "#core/abort.ts";
import { asFields } from "#core/fields.ts";
import { log } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import { headline } from "#core/text.ts";
import type { RunView } from "#engine/runs/view.ts";
import type { SlackRun } from "#platform/db/generated/client.ts";
import { ANY_RUN } from "#platform/record/topics.ts";
import { processBacklog } from "../backlog.ts";
import type { Bot } from "../bot.ts";
import { listAll } from "../client.ts";
import { isPermanentError, retryForever } from "../retry.ts";
import { SLACK_RUN_ADDED } from "../topics.ts";
import { escapeAndTruncate, type RunMessage, section } from "./blocks.ts";
import { messagesFor } from "./messages.ts";
import { Progress } from "./progress.ts";
import { uploadSharedFiles } from "./upload.ts";

/** The shortest and longest time between updates. The longest keeps the elapsed time moving on a quiet run's card. */
const MIN_UPDATE_MS = 400;
const MAX_UPDATE_MS = 10_000;
/** A waiting run's card shows no time. It is read this seldom only in case a notification was lost. */
const WAITING_UPDATE_MS = 5 * 60_000;
/** How far back a channel is searched for a message that may have been posted just before a crash. */
const RECENT_MESSAGES = 200;

const inTurn = serialByKey();

interface Posted {
  /** Empty if the message was skipped or Slack rejected it. */
  ts: string;
  /** The content that was last sent, if this node knows it. */
  shown?: RunMessage;
  edited?: Promise<void>;
}

async function findMarked({ web }: Bot, { channel, threadTs }: SlackRun, mark: string): Promise<string | undefined> {
  const place = { channel, include_all_metadata: true };
  const messages = threadTs
    ? await listAll(web, "conversations.replies", { ...place, ts: threadTs }, (page) => page.messages)
    : (await web.conversations.history({ ...place, limit: RECENT_MESSAGES })).messages;
  return messages?.find(({ metadata }) => asFields(metadata?.event_payload).mark === mark)?.ts;
}

/**
 * Posts a message unless it was already posted. Slack has no idempotency key, so after an attempt with an unknown
 * result this searches the thread for the message.
 */
async function postOnce(bot: Bot, row: SlackRun, shown: RunMessage): Promise<Posted> {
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
    const ts = found ?? (await bot.sender.post({ ...row, threadTs: row.threadTs ?? undefined }, shown, mark));
    await db.slackPost.update({ where, data: { ts } });
    return { ts, shown: found ? undefined : shown };
  } catch (error) {
    if (!isPermanentError(error)) throw error;
    log.warn({ err: error, run: row.runId }, "Slack refused a message");
    return { ts: "" };
  }
}

/** Returns the Slack thread of a run that a schedule or trigger began, and starts one if need be. Empty if Slack refuses. */
function openThread(bot: Bot, row: SlackRun, { thread: threadId, request }: RunView): Promise<string> {
  const { db } = bot.services;
  return inTurn(threadId, async () => {
    const existing = await db.slackThread.findUnique({ where: { threadId } });
    if (existing) return existing.ts;
    const { title } = await db.thread.findUniqueOrThrow({ where: { id: threadId } });
    const text = escapeAndTruncate(title ?? headline(request, 200), 500);
    const { ts } = await postOnce(bot, row, { key: "heading", text, blocks: [section(text)] });
    if (ts) await db.slackThread.createMany({ data: { channel: row.channel, ts, threadId }, skipDuplicates: true });
    return ts;
  });
}

/** Keeps a run's Slack thread in sync with its record, until the run has ended and every message is delivered. */
async function follow(bot: Bot, row: SlackRun): Promise<void> {
  const { services, sender, signal } = bot;
  const { bus, db } = services;
  const progress = new Progress(row.runId);
  const posts = new Map<string, Posted>();
  let uploaded = 0;

  async function show(shown: RunMessage): Promise<void> {
    const post = posts.get(shown.key) ?? (await postOnce(bot, row, shown));
    posts.set(shown.key, post);
    if (!post.ts || !shown.state || JSON.stringify(post.shown) === JSON.stringify(shown)) return;
    post.edited = sender.edit(row.channel, post.ts, shown, post.shown?.state !== shown.state);
    post.shown = shown;
  }

  /** Returns true when nothing is left to show. */
  async function update(): Promise<boolean> {
    await progress.catchUp(services);
    const { run } = progress;
    if (run) row.threadTs ??= await openThread(bot, row, run);
    if (run && row.threadTs) {
      if (run.files.length > uploaded) await uploadSharedFiles(bot, row, row.threadTs);
      uploaded = run.files.length;
      for (const shown of messagesFor(run, progress, row.asker)) await show(shown);
      if (!run.endedAt) return false;
    }
    await Promise.all([...posts.values()].map(({ edited }) => edited));
    signal.throwIfAborted();
    await db.slackRun.deleteMany({ where: { runId: row.runId } });
    return true;
  }

  let changed = Promise.withResolvers<void>();
  const isOurs = (id: string): boolean => id === row.runId || progress.read.has(id);
  const unsubscribe = bus.subscribe<string>(ANY_RUN, (id) => isOurs(id) && changed.resolve());
  const stopWaiting = (): void => changed.resolve();
  signal.addEventListener("abort", stopWaiting);
  while (!signal.aborted && !(await retryForever("could not show a run in Slack", signal, update))) {
    await pause(MIN_UPDATE_MS, signal);
    const isWaiting = progress.approvals.some(({ status }) => status === "pending");
    const timer = setTimeout(changed.resolve, isWaiting ? WAITING_UPDATE_MS : MAX_UPDATE_MS);
    if (!signal.aborted) await changed.promise;
    clearTimeout(timer);
    changed = Promise.withResolvers();
  }
  unsubscribe();
  signal.removeEventListener("abort", stopWaiting);
}

export function showRuns(bot: Bot): Promise<void> {
  return processBacklog<SlackRun>(bot, SLACK_RUN_ADDED, {
    find: (notIn) => bot.services.db.slackRun.findMany({ where: { runId: { notIn } }, orderBy: { runId: "asc" } }),
    idOf: ({ runId }) => runId,
    work: (row) => follow(bot, row),
  });
}
