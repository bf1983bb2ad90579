// Tells the place where a run was asked for that it is waiting for a person.
import type { Services } from "#core/services.ts";
import { planOf, questionOf } from "#core/waiting.ts";
import type { Approval } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { formatRunPost, sanitizeMarkdown } from "./markdown.ts";
import { enqueueComment } from "./outbox.ts";
import { onePerPlace } from "./replies.ts";

/** A held call's input and rule are the team's business, so only the run's page shows them. */
function describe({ kind, input }: Approval): string {
  if (kind === "call") return "A tool call is waiting for approval on the run's page.";
  if (kind === "plan")
    return `${sanitizeMarkdown(planOf(input))}\n\n---\n\nApprove this plan on the run's page. To send it back, mention me in a comment that says what should change.`;
  const { question, options } = questionOf(input);
  const text = [question, options.map((option) => `- ${option}`).join("\n")].filter(Boolean).join("\n\n");
  return `${sanitizeMarkdown(text)}\n\n---\n\nMention me in a comment with your answer, or answer on the run's page.`;
}

/** Queues a comment for each question and plan, and for a run's first held call. */
export async function enqueueQuestion(services: Services, tx: Transaction, approval: Approval): Promise<void> {
  const run = await tx.run.findUniqueOrThrow({ where: { id: approval.runId }, include: { requester: true } });
  if (run.audience !== "forge") return;
  if (approval.kind === "call" && (await tx.approval.count({ where: { runId: run.id, kind: "call" } })) > 1) return;
  // A workflow's child asks where the workflow was requested.
  const receipts = await tx.forgeReceipt.findMany({ where: { runId: run.parentId ?? run.id } });
  const key = `${run.id}:${approval.id}`;
  const body = formatRunPost(services, run, describe(approval), key);
  for (const { repo, number, isPull } of onePerPlace(receipts))
    await enqueueComment(services, tx, { repo, number, isPull, key, body });
}
