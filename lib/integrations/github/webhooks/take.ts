import type { Actor, Context } from "#core/command.ts";
import { Fault, isFault } from "#core/errors.ts";
import type { ForgeOrigin } from "#core/origin.ts";
import type { Services } from "#core/services.ts";
import type { Repo } from "#machine/git/repos.ts";
import { keepChannel } from "#platform/access/channels.ts";
import { loadActor } from "#platform/access/users.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import { transaction } from "#platform/db/transaction.ts";
import { optionsOf } from "../address.ts";
import { harmless, marker } from "../markdown.ts";
import type { Happening } from "./payload.ts";
import { owe } from "./posts.ts";

/** The result of handling a delivery. GitHub shows it on the webhook's page. */
export type Taken = { run: string } | { ignored: string } | { refused: string };

export interface Delivered extends Happening {
  repo: Repo;
}

const OWN_CHANNEL = { id: "github", name: "github", private: false };

export function originFor({ repository, issue, isPull }: Happening, purpose?: ForgeOrigin["purpose"]): ForgeOrigin {
  const type = isPull ? "pull" : "issue";
  return { kind: "forge", forge: "github", repoId: String(repository.id), type, number: issue.number, purpose };
}

/** Loads the actor for a user. Returns undefined if the user is missing or disabled. */
export async function actorOf(services: Services, user: User | null | undefined): Promise<Actor | undefined> {
  return user && !user.disabledAt ? loadActor(services, user) : undefined;
}

export async function personOf(services: Services, { sender }: Happening): Promise<Actor | undefined> {
  const where = { provider_subject: { provider: "github", subject: String(sender.id) } };
  return actorOf(services, (await services.db.identity.findUnique({ where, include: { user: true } }))?.user);
}

export async function contextFor(services: Services, actor: Actor, repo: Repo): Promise<Context> {
  const { channel } = optionsOf(services.config.current, repo.name);
  // Store the built-in channel first. Otherwise its name could resolve to a private #github channel in Slack.
  if (!channel) await keepChannel(services.db, OWN_CHANNEL);
  return { ...services, actor, surface: "github", channelId: channel ?? OWN_CHANNEL.id };
}

/**
 * Deletes old deliveries, since GitHub redelivers for a week at most. A delivery stays while its run exists, because it
 * marks the thread as one that replies on GitHub.
 */
async function deleteOldDeliveries(db: Tx): Promise<void> {
  await db.$executeRaw`DELETE FROM github_deliveries WHERE "createdAt" < now() - interval '30 days'
    AND NOT EXISTS (SELECT FROM runs WHERE runs.id = github_deliveries."runId")`;
}

/**
 * Runs `act` once per key, however often and to whichever nodes the event is delivered. The key comes from the signed
 * body, because the delivery id is not signed. A refusal is posted as a comment on GitHub.
 */
export async function takeOnce(
  services: Services,
  { repo, issue }: Delivered,
  key: string,
  act: (alongside: (tx: Tx, runId: string) => Promise<void>) => Promise<string>,
): Promise<Taken> {
  const { db } = services;
  const repeated = { ignored: "This was taken before." };
  if (await db.githubDelivery.findUnique({ where: { key } })) return repeated;
  await deleteOldDeliveries(db);
  const place = { repo: repo.name, number: issue.number };
  // Use GitHub's timestamp, because deliveries can arrive out of order.
  const createdAt = issue.updated_at;
  const claim = async (tx: Tx, runId?: string): Promise<boolean> =>
    (await tx.githubDelivery.createMany({ data: { key, runId, createdAt, ...place }, skipDuplicates: true })).count > 0;
  try {
    return {
      run: await act(async (tx, runId) => {
        if (!(await claim(tx, runId))) throw new Fault("conflict", repeated.ignored);
      }),
    };
  } catch (error) {
    if (!isFault(error)) throw error;
    const body = `${marker(key)}\n${harmless(error.message)}`;
    const isFirst = await transaction(services, async (tx) => {
      if (!(await claim(tx))) return false;
      await owe(services, tx, { ...place, key, body });
      return true;
    });
    return isFirst ? { refused: error.message } : repeated;
  }
}
