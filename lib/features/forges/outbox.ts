// Comments that the server owes to a forge. They are stored with their cause, and posted once.
import { randomBytes } from "node:crypto";
import { fromPrisma } from "pg-boss";
import { isAppError } from "#core/errors.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Place } from "#machine/git/forge-data.ts";
import { getRepo } from "#machine/git/repos.ts";
import { COMMENT_QUEUE, startQueueWorker } from "#platform/db/jobs.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { unless } from "./adapter.ts";
import { postMarker } from "./markdown.ts";

/** A comment that is waiting to be posted. Its body starts with the marker for its key. */
interface QueuedComment extends Place {
  repo: string;
  key: string;
  body: string;
  /** The discussion to reply in. */
  discussion?: string;
}

export async function enqueueComment({ queue }: Services, tx: Transaction, comment: QueuedComment): Promise<void> {
  // The marker must not be guessable, or a stranger could post it first and so suppress the comment.
  const key = `${comment.key}:${randomBytes(12).toString("hex")}`;
  const body = postMarker(key) + comment.body.slice(postMarker(comment.key).length);
  await queue.send(COMMENT_QUEUE, { ...comment, key, body }, { db: fromPrisma(tx) });
  tx.publish(COMMENT_QUEUE);
}

async function send(services: Services, { repo, key, body, discussion, ...place }: QueuedComment): Promise<void> {
  const remote = await services.forges.connect(await getRepo(services, repo));
  // An earlier attempt may have posted the comment and then crashed before recording that.
  if ((await remote.listPosts(place)).some((post) => post.body.startsWith(postMarker(key)))) return;
  // The discussion may have been deleted since.
  const replying = discussion && remote.reply(place.number, discussion, body).then(() => true);
  if (!replying || !(await unless(["invalid", "not_found"], replying))) await remote.comment(place, body);
}

export function startCommentWorker(services: Services): Promise<() => Promise<void>> {
  // Retry for about four hours, which outlasts a rate limit.
  const options = { retryLimit: 12, retryDelay: 2, retryBackoff: true, expireInSeconds: 300 };
  return startQueueWorker<QueuedComment>(services, COMMENT_QUEUE, options, ({ data }) =>
    send(services, data).catch((error) => {
      log.warn({ err: error }, `could not comment on ${data.repo} #${data.number}`);
      if (!isAppError(error) || !["invalid", "not_found"].includes(error.code)) throw error;
    }),
  );
}
