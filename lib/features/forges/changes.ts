// Reads what has happened in a repo's issues and pull requests. A poll and a webhook both end up in `readIssue`.
import { isAppError } from "#core/errors.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Forge } from "#machine/git/forge.ts";
import type { Issue, Post } from "#machine/git/forge-data.ts";
import { repoOptions } from "./address.ts";
import { handleAssignment } from "./assignment.ts";
import { handleMention } from "./mention.ts";
import { handleNewHead } from "./new-head.ts";
import { postKey, storeReceipt, withoutReceipt } from "./receipts.ts";
import type { OpenRepo } from "./repos.ts";
import { OVERLAP_MS, unlessUnchanged } from "./unchanged.ts";

/** After a longer outage, older requests are dropped. */
const MAX_AGE_MS = 7 * 86_400_000;

export const cursorKey = (forge: Forge, fullName = ""): string => `${forge.name}:${fullName.toLowerCase()}`;

async function readSince({ db }: Services, { forge, fullName }: OpenRepo): Promise<Date> {
  const cursor = await db.forgeCursor.findUnique({ where: { key: cursorKey(forge, fullName) } });
  const since = (cursor?.changedAt.getTime() ?? Date.now()) - OVERLAP_MS;
  // Whole hours keep the query the same from poll to poll, so that it can be answered from a cache.
  return new Date(Math.max(since, Math.floor((Date.now() - MAX_AGE_MS) / 3_600_000) * 3_600_000));
}

function openingOf({ number, isPull, url, author, body, createdAt }: Issue): Post {
  return { kind: isPull ? "pull" : "issue", id: String(number), url, author, body, createdAt };
}

/** Acts on the mentions, the assignment and the head of one issue or pull request. */
export async function readIssue(services: Services, opened: OpenRepo, issue: Issue, from?: Date): Promise<void> {
  const { db } = services;
  const { forge, repo, remote } = opened;
  const since = from ?? (await readSince(services, opened));
  const place = { number: issue.number, isPull: issue.isPull };
  const posts = [openingOf(issue), ...(await remote.listPosts(place))].filter(({ createdAt }) => createdAt >= since);
  for (const post of await withoutReceipt(db, posts, (each) => postKey(opened, each))) {
    const handled = await handleMention(services, { hosted: opened, issue, post });
    // A forge does not say that this text was edited, so only its first reading counts.
    if (!handled && (post.kind === "issue" || post.kind === "pull"))
      await storeReceipt(db, { repo: repo.name, place, keys: [postKey(opened, post)] });
  }
  await handleAssignment(services, opened, issue, since);

  if (!issue.isPull) return;
  // It may have been quiet until now, or have been reopened.
  const state = issue.isOpen ? { not: "merged" as const } : ("open" as const);
  await db.pullRequest.updateMany({
    where: { repo: repo.name, number: issue.number, state },
    data: { dueAt: new Date() },
  });
  if (!issue.isOpen) return;
  // Only a webhook says who pushed.
  if (forge.settings.webhookSecretEnv || !repoOptions(forge.settings, repo.name).review) return;
  const { number, head, author, isDraft, updatedAt } = await remote.getPull(issue.number);
  if (!isDraft)
    await handleNewHead(services, opened, { number, ...head, by: author, at: updatedAt }, { isPolled: true });
}

/** Reads each issue and pull request that has changed since the last time. With no change, that takes one list. */
export async function readChanges(services: Services, opened: OpenRepo): Promise<void> {
  const key = cursorKey(opened.forge, opened.fullName);
  const since = await readSince(services, opened);
  const changed = await opened.remote.listChanged(since);
  for (const issue of changed.toSorted((a, b) => a.updatedAt.getTime() - b.updatedAt.getTime())) {
    const reading = unlessUnchanged(`${key} ${issue.isPull} ${issue.number}`, issue.updatedAt, async () => {
      await readIssue(services, opened, issue, since);
      return true;
    });
    await reading.catch((error) => {
      // An issue that can never be read must not hold up the others.
      if (!isAppError(error) || !["invalid", "not_found", "forbidden"].includes(error.code)) throw error;
      log.warn({ err: error }, `could not read ${opened.repo.name} #${issue.number}`);
    });
  }
  const changedAt = new Date(changed.reduce((newest, { updatedAt }) => Math.max(newest, updatedAt.getTime()), 0));
  await services.db.forgeCursor.updateMany({ where: { key, changedAt: { lt: changedAt } }, data: { changedAt } });
}
