import { fromPrisma } from "pg-boss";
import { sliceText } from "#core/cut.ts";
import { resultLines } from "#core/delivery.ts";
import { isAppError } from "#core/errors.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { toChat } from "#core/text.ts";
import { deliveriesOf } from "#engine/runs/result.ts";
import { publicWarnings } from "#engine/runs/warnings.ts";
import { getRepo } from "#machine/git/repos.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { COMMENT_QUEUE, startQueueWorker } from "#platform/db/jobs.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { connect, PAGE } from "../client.ts";
import { formatRunPost, postMarker, sanitizeMarkdown } from "../markdown.ts";

const MAX_RESULT_CHARACTERS = 3000;

const WITHHELD = "The run has ended. Its reply may draw on private history, so it is only on the run's page.";

/** A comment that is waiting to be posted. Its body starts with the marker for its key. */
interface Post {
  repo: string;
  number: number;
  key: string;
  body: string;
}

export async function enqueueComment({ queue }: Services, tx: Transaction, post: Post): Promise<void> {
  await queue.send(COMMENT_QUEUE, post, { db: fromPrisma(tx) });
  tx.publish(COMMENT_QUEUE);
}

async function send(services: Services, { repo, number, key, body }: Post): Promise<void> {
  const { rest, paginate, at } = await connect(services.config.current, await getRepo(services, repo));
  // An earlier attempt may have posted the comment and then crashed before recording that.
  const comments = await paginate(rest.issues.listComments, { ...at, issue_number: number, ...PAGE });
  if (!comments.some((comment) => comment.body?.startsWith(postMarker(key))))
    await rest.issues.createComment({ ...at, issue_number: number, body });
}

export function startCommentWorker(services: Services): Promise<() => Promise<void>> {
  // Retry for about four hours, which outlasts a rate limit.
  const options = { retryLimit: 12, retryDelay: 2, retryBackoff: true, expireInSeconds: 300 };
  return startQueueWorker<Post>(services, COMMENT_QUEUE, options, ({ data }) =>
    send(services, data).catch((error) => {
      log.warn({ err: error }, `could not comment on ${data.repo} #${data.number}`);
      if (!isAppError(error) || !["invalid", "not_found"].includes(error.code)) throw error;
    }),
  );
}

/** Builds a run's comment. The result lines are added after the reply is truncated, so they always appear. */
function formatReply(run: Run, warnings: string[]): string {
  const error = run.error && `The run ${run.status === "failed" ? "failed" : "stopped"}. ${run.error}`;
  const answer = [run.reply, error].filter(Boolean).join("\n\n") || `The run ${run.status}.`;
  const result = resultLines({ deliveries: deliveriesOf(run), warnings })
    .map(toChat)
    .join("\n\n");
  return [sanitizeMarkdown(answer), sanitizeMarkdown(sliceText(result, 0, MAX_RESULT_CHARACTERS).toWellFormed())]
    .filter(Boolean)
    .join("\n\n---\n\n");
}

/** Queues the run's reply for each issue or pull request where it was requested. */
export async function enqueueRunReply(services: Services, tx: Transaction, run: Run): Promise<void> {
  if (run.parentId || !services.config.current.variables.GITHUB_WEBHOOK_SECRET) return;
  const asked = await tx.githubDelivery.findMany({ where: { runId: run.id }, distinct: ["repo", "number"] });
  if (asked.length === 0) return;
  const reviewed = await findLatestEvent(tx, run.id, "review_posted");
  const requester = await tx.user.findUniqueOrThrow({ where: { id: run.requesterId } });
  // A run that was live during the upgrade from 0.1.0 may have been given private history.
  const isPublic = run.audience === "forge";
  const body = formatRunPost(
    services,
    { ...run, requester },
    isPublic ? formatReply(run, await publicWarnings(tx, run)) : WITHHELD,
    `${run.id}:reply`,
  );
  for (const { key, repo, number } of asked) {
    const isSuperseded = key.startsWith("head:") && run.status === "stopped";
    if (reviewed?.number !== number && !isSuperseded)
      await enqueueComment(services, tx, { repo, number, key: `${run.id}:reply`, body });
  }
}

/** Links a run's issues and pull requests to the run that continues it, so that a late follow-up still gets a reply. */
export async function carryOverComments(_services: Services, tx: DbClient, from: Run, to: Run): Promise<void> {
  const asked = await tx.githubDelivery.findMany({ where: { runId: from.id }, distinct: ["repo", "number"] });
  await tx.githubDelivery.createMany({
    data: asked.map(({ repo, number }) => ({ key: `${to.id}:${number}`, repo, number, runId: to.id })),
  });
}
