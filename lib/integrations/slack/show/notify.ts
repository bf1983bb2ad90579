// Sends each new inbox item to the people whom it concerns, as a direct message.
import { pause } from "#core/abort.ts";
import { INBOX_LABELS } from "#core/inbox.ts";
import { logError } from "#core/log.ts";
import { bold, lines, link } from "#core/text.ts";
import { type Arrival, listArrivals } from "#features/inbox/arrivals.ts";
import { type InboxItem, listInbox } from "#features/inbox/items.ts";
import { INBOX_CHANGED } from "#features/inbox/topics.ts";
import { loadActor } from "#platform/access/users.ts";
import { ANY_RUN } from "#platform/record/topics.ts";
import type { Bot } from "../bot.ts";
import { retryForever } from "../retry.ts";

/** How far back a node looks when it starts to lead. Anything older is left to the inbox page. */
const CATCH_UP_MS = 3_600_000;
/** A row is dated before its transaction commits, and by another node's clock. */
const OVERLAP_MS = 60_000;
/** The shortest and longest time between two looks. */
const MIN_GAP_MS = 1000;
const MAX_GAP_MS = 30_000;

async function tell(bot: Bot, subject: string, { kind, title, text, href }: InboxItem): Promise<void> {
  const url = href.startsWith("/") ? bot.services.urls.public + href : href;
  // Given a user's id as the channel, Slack posts in the bot's direct message with them.
  await bot.sender.say({ channel: subject }, lines([[bold(INBOX_LABELS[kind]), `: ${title}`], text, link(url)]));
}

async function notifyOf(bot: Bot, { id, runId, people, askedInSlack }: Arrival): Promise<void> {
  const { services } = bot;
  const { db } = services;
  const identities = await db.identity.findMany({
    where: { provider: "slack", userId: { in: people, not: askedInSlack }, user: { disabledAt: null } },
    include: { user: true },
  });
  for (const { user, subject } of identities) {
    const item = (await listInbox(db, await loadActor(services, user))).find((candidate) => candidate.id === id);
    if (item) await tell(bot, subject, item).catch(logError("could not send a direct message in Slack"));
  }
  bot.signal.throwIfAborted();
  await db.slackNotice.createMany({ data: { item: id, runId }, skipDuplicates: true });
}

async function notifySince(bot: Bot, since: Date): Promise<void> {
  const arrivals = await listArrivals(bot.services, since);
  if (arrivals.length === 0) return;
  const notices = await bot.services.db.slackNotice.findMany({ where: { item: { in: arrivals.map(({ id }) => id) } } });
  const sent = new Set(notices.map(({ item }) => item));
  for (const arrival of arrivals) if (!sent.has(arrival.id)) await notifyOf(bot, arrival);
}

export async function notifyPeople(bot: Bot): Promise<void> {
  const { services, signal } = bot;
  let changed = Promise.withResolvers<void>();
  const subscriptions = [ANY_RUN, INBOX_CHANGED].map((topic) => services.bus.subscribe(topic, () => changed.resolve()));
  for (let since = Date.now() - CATCH_UP_MS; !signal.aborted; ) {
    const began = Date.now();
    changed = Promise.withResolvers();
    await retryForever("could not notify people in Slack", signal, () => notifySince(bot, new Date(since)));
    since = began - OVERLAP_MS;
    await pause(MIN_GAP_MS, signal);
    await Promise.race([changed.promise, pause(MAX_GAP_MS, signal)]);
  }
  for (const unsubscribe of subscriptions) unsubscribe();
}
