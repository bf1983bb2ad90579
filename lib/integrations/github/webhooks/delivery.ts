import type { Actor, Context } from "#core/command.ts";
import { AppError, isAppError } from "#core/errors.ts";
import type { ForgeOrigin } from "#core/origin.ts";
import type { Services } from "#core/services.ts";
import type { Repo } from "#machine/git/repos.ts";
import { ensureChannel } from "#platform/access/channels.ts";
import { loadActor } from "#platform/access/users.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import { transaction } from "#platform/db/transaction.ts";
import { githubRepoOptions } from "../address.ts";
import { postMarker, sanitizeMarkdown } from "../markdown.ts";
import { enqueueComment } from "./comments.ts";
import type { WebhookEvent } from "./payload.ts";

/** The result of handling a delivery. GitHub shows it on the webhook's page. */
export type DeliveryResult = { run: string } | { ignored: string } | { refused: string };

export interface RepoEvent extends WebhookEvent {
  repo: Repo;
}

const OWN_CHANNEL = { id: "github", name: "github", private: false };

export function originFor({ repository, issue, isPull }: WebhookEvent, purpose?: ForgeOrigin["purpose"]): ForgeOrigin {
  const type = isPull ? "pull" : "issue";
  return { kind: "forge", forge: "github", repoId: String(repository.id), type, number: issue.number, purpose };
}

/** Loads the actor for a user. Returns undefined if the user is missing or disabled. */
export async function loadEnabledActor(services: Services, user: User | null | undefined): Promise<Actor | undefined> {
  return user && !user.disabledAt ? loadActor(services, user) : undefined;
}

export async function findSender(services: Services, { sender }: WebhookEvent): Promise<Actor | undefined> {
  const where = { provider_subject: { provider: "github", subject: String(sender.id) } };
  return loadEnabledActor(services, (await services.db.identity.findUnique({ where, include: { user: true } }))?.user);
}

export async function contextFor(services: Services, actor: Actor, repo: Repo): Promise<Context> {
  const { channel } = githubRepoOptions(services.config.current, repo.name);
  // Store the built-in channel first. Otherwise its name could resolve to a private #github channel in Slack.
  if (!channel) await ensureChannel(services.db, OWN_CHANNEL);
  return { ...services, actor, surface: "github", channelId: channel ?? OWN_CHANNEL.id };
}

/**
 * Deletes old deliveries, since GitHub redelivers for a week at most. A delivery stays while its run exists, because it
 * marks the thread as one that replies on GitHub.
 */
async function deleteOldDeliveries(db: DbClient): Promise<void> {
  await db.$executeRaw`DELETE FROM github_deliveries WHERE "createdAt" < now() - interval '30 days'
    AND NOT EXISTS (SELECT FROM runs WHERE runs.id = github_deliveries."runId")`;
}

/**
 * Runs `act` once per key, however often and to whichever nodes the event is delivered. The key comes from the signed
 * body, because the delivery id is not signed. A refusal is posted as a comment on GitHub.
 */
export async function handleOnce(
  services: Services,
  { repo, issue }: RepoEvent,
  key: string,
  act: (inTransaction: (tx: DbClient, runId: string) => Promise<void>) => Promise<string>,
): Promise<DeliveryResult> {
  const { db } = services;
  const repeated = { ignored: "This was taken before." };
  if (await db.githubDelivery.findUnique({ where: { key } })) return repeated;
  await deleteOldDeliveries(db);
  const place = { repo: repo.name, number: issue.number };
  // Use GitHub's timestamp, because deliveries can arrive out of order.
  const createdAt = issue.updated_at;
  const claim = async (tx: DbClient, runId?: string): Promise<boolean> =>
    (await tx.githubDelivery.createMany({ data: { key, runId, createdAt, ...place }, skipDuplicates: true })).count > 0;
  try {
    return {
      run: await act(async (tx, runId) => {
        if (!(await claim(tx, runId))) throw new AppError("conflict", repeated.ignored);
      }),
    };
  } catch (error) {
    if (!isAppError(error)) throw error;
    const body = `${postMarker(key)}\n${sanitizeMarkdown(error.message)}`;
    const isFirst = await transaction(services, async (tx) => {
      if (!(await claim(tx))) return false;
      await enqueueComment(services, tx, { ...place, key, body });
      return true;
    });
    return isFirst ? { refused: error.message } : repeated;
  }
}
