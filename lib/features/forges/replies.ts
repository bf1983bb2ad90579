// Posts a run's reply where it was asked for.
import { sliceText } from "#core/cut.ts";
import { resultLines } from "#core/delivery.ts";
import { ofType } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { shownLines } from "#core/shown.ts";
import { headline, toChat } from "#core/text.ts";
import { deliveriesOf } from "#engine/runs/result.ts";
import { shownBy } from "#engine/runs/shown.ts";
import { publicWarnings } from "#engine/runs/warnings.ts";
import type { RoundComment } from "#features/pulls/round-events.ts";
import { evidenceOf } from "#machine/workspace/stored-evidence.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { ForgeReceipt, Run } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { readEvents } from "#platform/record/read.ts";
import { formatRunPost, sanitizeMarkdown } from "./markdown.ts";
import { enqueueComment } from "./outbox.ts";

const MAX_RESULT_CHARACTERS = 3000;

const WITHHELD = "The run has ended. Its reply may draw on private history, so it is only on the run's page.";

/** Builds a run's comment. The result lines are added after the reply is truncated, so they always appear. */
function formatReply(services: Services, run: Run, reply: string | null, warnings: string[]): string {
  const error = run.error && `The run ${run.status === "failed" ? "failed" : "stopped"}. ${run.error}`;
  const answer = [reply, error].filter(Boolean).join("\n\n") || `The run ${run.status}.`;
  const result = [
    ...resultLines({ deliveries: deliveriesOf(run), evidence: evidenceOf(run), warnings }),
    ...shownLines({ files: shownBy(services, run).files }),
  ]
    .map(toChat)
    .join("\n\n");
  return [sanitizeMarkdown(answer), sanitizeMarkdown(sliceText(result, 0, MAX_RESULT_CHARACTERS).toWellFormed())]
    .filter(Boolean)
    .join("\n\n---\n\n");
}

/** A reply that cannot go under its comment quotes it. */
const quoteOf = ({ discussion, quote }: RoundComment): string =>
  discussion ? "" : `> ${sanitizeMarkdown(headline(quote, 200).replaceAll("`", ""))}\n\n`;

export const onePerPlace = (receipts: ForgeReceipt[]): ForgeReceipt[] => [
  ...new Map(receipts.map((each) => [`${each.repo} ${each.isPull} ${each.number}`, each])).values(),
];

/** Queues the run's reply for each place where it was requested, and an answer to each comment that it was to settle. */
export async function enqueueRunReply(services: Services, tx: Transaction, run: Run): Promise<void> {
  if (run.parentId || (run.audience !== "forge" && !services.config.current.variables.GITHUB_WEBHOOK_SECRET)) return;
  const receipts = await tx.forgeReceipt.findMany({ where: { runId: run.id } });
  if (receipts.length === 0) return;
  const events = await readEvents(tx, run.id, { types: ["review_posted", "pull_round", "comment_answer"] });
  const requester = await tx.user.findUniqueOrThrow({ where: { id: run.requesterId } });
  const warnings = await publicWarnings(tx, run);
  function post(key: string, reply: string | null, quote = ""): { key: string; body: string } {
    // A run that was live during the upgrade from 0.1.0 may have been given private history.
    const text = run.audience === "forge" ? quote + formatReply(services, run, reply, warnings) : WITHHELD;
    return { key, body: formatRunPost(services, { ...run, requester }, text, key) };
  }

  const [round] = ofType(events, "pull_round");
  // A round that was stopped, as by a merge, has nothing to tell each comment.
  const comments = run.status === "stopped" ? [] : (round?.comments ?? []);
  for (const [index, comment] of comments.entries()) {
    const answer = ofType(events, "comment_answer").findLast((event) => event.comment === index + 1)?.answer;
    const reply = post(`${run.id}:reply:${index}`, answer ?? run.reply, quoteOf(comment));
    const { repo = "", number = 0 } = round ?? {};
    await enqueueComment(services, tx, { repo, number, isPull: true, discussion: comment.discussion, ...reply });
  }

  const reviewed = ofType(events, "review_posted").at(-1);
  const unanswered = receipts.filter(({ key }) => !comments.some((comment) => comment.key === key));
  for (const { key, repo, number, isPull } of onePerPlace(unanswered)) {
    const isSuperseded = key.startsWith("head:") && run.status === "stopped";
    if (reviewed?.number !== number && !isSuperseded)
      await enqueueComment(services, tx, { repo, number, isPull, ...post(`${run.id}:reply`, run.reply) });
  }
}

/** Links a run's issues and pull requests to the run that continues it, so that a late follow-up still gets a reply. */
export async function carryOverReceipts(_services: Services, tx: DbClient, from: Run, to: Run): Promise<void> {
  const asked = onePerPlace(await tx.forgeReceipt.findMany({ where: { runId: from.id } }));
  await tx.forgeReceipt.createMany({
    data: asked.map(({ repo, number, isPull }, index) => ({
      key: `${to.id}:${index}`,
      repo,
      number,
      isPull,
      runId: to.id,
    })),
  });
}
