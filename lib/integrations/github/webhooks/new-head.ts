import type { Services } from "#core/services.ts";
import { requestStop } from "#engine/runs/control.ts";
import { submit } from "#engine/runs/submit.ts";
import { setReviewSubject } from "#features/review/events.ts";
import { maySeeRepo } from "#platform/access/repo-rights.ts";
import type { GithubDelivery, Run } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { transaction } from "#platform/db/transaction.ts";
import { githubRepoOptions } from "../address.ts";
import {
  contextFor,
  type DeliveryResult,
  findSender,
  handleOnce,
  loadEnabledActor,
  originFor,
  type RepoEvent,
} from "./delivery.ts";

type Review = GithubDelivery & { run: Pick<Run, "id" | "ref" | "stop" | "endedAt"> | null };

/** Stops any of these reviews that are still running on a different head commit. */
async function supersede(services: Services, reviews: Review[], head: string, by: string): Promise<void> {
  for (const { run } of reviews) {
    if (!run || run.endedAt || run.ref === head) continue;
    await transaction(services, (tx) => requestStop(services, tx, run.id, { mode: "hard", by }));
  }
}

/** Reviews a pull request's new head, in a repo that has opted in. */
export async function handleNewHead(services: Services, delivered: RepoEvent): Promise<DeliveryResult | undefined> {
  const { db, config } = services;
  const { repo, repository, sender, issue, head } = delivered;
  const { review, reviewAs } = githubRepoOptions(config.current, repo.name);
  if (!head || !review) return undefined;

  const shipping = { repo: repo.name, endedAt: null, preset: { path: ["base"], equals: "ship" } };
  if (issue.head?.ref && (await db.run.count({ where: { ...shipping, branch: issue.head.ref } })) > 0)
    return { ignored: "A ship run is reviewing this branch." };
  const fallbackUser = reviewAs ? await db.user.findUnique({ where: { name: reviewAs } }) : null;
  const person = await findSender(services, delivered);
  const actor =
    person && maySeeRepo(person, repo.name) ? person : ((await loadEnabledActor(services, fallbackUser)) ?? person);
  if (!actor) return { ignored: `${sender.login} is not linked to a user, and reviewAs names none.` };

  const heads = `head:${repository.id}:${issue.number}:`;
  const readReviews = (): Promise<Review[]> =>
    db.githubDelivery.findMany({
      where: { key: { startsWith: heads } },
      include: { run: { select: { id: true, ref: true, stop: true, endedAt: true } } },
    });
  const reviews = await readReviews();
  const pushedAt = issue.updated_at ? new Date(issue.updated_at) : new Date();
  // A late delivery must not stop the review of a newer head.
  if (reviews.some(({ createdAt }) => createdAt > pushedAt)) return { ignored: "A newer head has been taken." };

  // A branch can be reset to an earlier head. Each stopped review of that head allows one more review.
  const earlier = reviews.filter(({ createdAt }) => createdAt < pushedAt);
  const ofHead = earlier.filter(({ key }) => key.startsWith(heads + head));
  const stopped = ofHead.filter(({ run }) => run?.stop).length;
  const key = stopped > 0 ? `${heads}${head}:${stopped}` : heads + head;
  const taken = await handleOnce(services, delivered, key, async (inTransaction) => {
    const request = { agent: "review", repo: repo.name, text: `Review pull request #${issue.number}` };
    const options = {
      origin: originFor(delivered, "head"),
      audience: "forge" as const,
      ref: head,
      automatic: true,
      async inTransaction(tx: Transaction, runId: string) {
        await setReviewSubject(tx, runId, { pull: issue.number });
        await inTransaction(tx, runId);
      },
    };
    return (await submit(await contextFor(services, actor, repo), request, options)).run.id;
  });
  if ("run" in taken) {
    // Read the reviews again, because one for the previous head may have started in the meantime.
    const before = (await readReviews()).filter(({ run }) => run && run.id < taken.run);
    await supersede(services, before, head, taken.run);
  } else {
    const existingRun = ofHead.find((review) => review.key === key)?.run;
    if (existingRun) await supersede(services, earlier, head, existingRun.id);
  }
  return taken;
}
