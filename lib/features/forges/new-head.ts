import type { Services } from "#core/services.ts";
import { requestStop } from "#engine/runs/control.ts";
import { submit } from "#engine/runs/submit.ts";
import { setReviewSubject } from "#features/review/events.ts";
import type { NewHead } from "#machine/git/forge-data.ts";
import { maySeeRepo } from "#platform/access/repo-rights.ts";
import type { ForgeReceipt, Run } from "#platform/db/generated/client.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { repoOptions } from "./address.ts";
import { contextFor, findLinkedActor, loadEnabledActor } from "./people.ts";
import { type Handled, handleOnce, receiptKey } from "./receipts.ts";
import { type HostedRepo, originFor } from "./repos.ts";

type Review = ForgeReceipt & { run: Pick<Run, "id" | "ref" | "stop" | "endedAt"> | null };

/** Stops any of these reviews that are still running on a different head commit. */
async function supersede(services: Services, reviews: Review[], head: string, by: string): Promise<void> {
  for (const { run } of reviews) {
    if (!run || run.endedAt || run.ref === head) continue;
    await transaction(services, (tx) => requestStop(services, tx, run.id, { mode: "hard", by }));
  }
}

async function isLeftToShip({ db }: Services, repo: string, { branch, commit }: NewHead): Promise<boolean> {
  const ship = { preset: { path: ["base"], equals: "ship" } };
  const reviewedByShip = { ref: commit, parent: ship };
  return (
    !!branch && (await db.run.count({ where: { repo, branch, OR: [{ ...ship, endedAt: null }, reviewedByShip] } })) > 0
  );
}

/** Reviews a pull request's new head, in a repo that has opted in. A poll reports the same head again and again. */
export async function handleNewHead(
  services: Services,
  hosted: HostedRepo,
  pushed: NewHead,
  { isPolled = false } = {},
): Promise<Handled | undefined> {
  const { db } = services;
  const { forge, repo } = hosted;
  const { number, commit: head, at: pushedAt = new Date() } = pushed;
  const { review, reviewAs } = repoOptions(forge.settings, repo.name);
  if (!review) return undefined;
  if (await isLeftToShip(services, repo.name, pushed)) return { ignored: "A ship run is reviewing this branch." };
  const fallbackUser = reviewAs ? await db.user.findUnique({ where: { name: reviewAs } }) : null;
  const person = await findLinkedActor(services, forge, pushed.by);
  const actor =
    person && maySeeRepo(person, repo.name) ? person : ((await loadEnabledActor(services, fallbackUser)) ?? person);
  if (!actor) return { ignored: `${pushed.by.login} is not linked to a user, and reviewAs names none.` };

  const heads = `${receiptKey(hosted, "head", number)}:`;
  const readReviews = (): Promise<Review[]> =>
    db.forgeReceipt.findMany({
      where: { key: { startsWith: heads } },
      include: { run: { select: { id: true, ref: true, stop: true, endedAt: true } } },
      orderBy: { createdAt: "asc" },
    });
  const reviews = await readReviews();
  if (isPolled && reviews.at(-1)?.key.startsWith(heads + head)) return undefined;
  // A late delivery must not stop the review of a newer head.
  if (reviews.some(({ createdAt }) => createdAt > pushedAt)) return { ignored: "A newer head has been taken." };

  // A branch can be reset to an earlier head. Each stopped review of that head allows one more review.
  const earlier = reviews.filter(({ createdAt }) => createdAt < pushedAt);
  const ofHead = earlier.filter(({ key }) => key.startsWith(heads + head));
  const stopped = ofHead.filter(({ run }) => run?.stop).length;
  const key = stopped > 0 ? `${heads}${head}:${stopped}` : heads + head;
  const place = { number, isPull: true };
  const taken = await handleOnce(services, { repo: repo.name, place, keys: [key], at: pushedAt }, async (claim) => {
    const request = { agent: "review", repo: repo.name, text: `Review pull request #${number}` };
    const options = {
      origin: originFor(hosted, place, "head"),
      audience: "forge" as const,
      ref: head,
      automatic: true,
      async inTransaction(tx: Transaction, runId: string) {
        await setReviewSubject(tx, runId, { pull: number });
        await claim(tx, runId);
      },
    };
    return (await submit(await contextFor(services, actor, hosted), request, options)).run.id;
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
