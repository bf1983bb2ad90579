import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { audit } from "./audit.ts";
import { announceAccessChange } from "./changes.ts";
import { groupsOf } from "./groups.ts";
import { revokeInviterAccess } from "./privileges.ts";
import { userName } from "./users.ts";

/** An account with an external provider. A verified email address is an account with the provider `email`. */
export interface Account {
  provider: string;
  subject: string;
  label?: string | null;
}

export const describeAccount = ({ provider, subject, label }: Account): string =>
  `${provider.replace(/:.*/, "")} ${label ?? subject}`;

export function findUserByAccount(db: DbClient, { provider, subject }: Account): Promise<User | null> {
  return db.user.findFirst({ where: { identities: { some: { provider, subject } } } });
}

async function addMember(tx: DbClient, email: string): Promise<User> {
  const id = newId("usr");
  const name = userName.safeParse(email).data;
  // A matching name does not prove identity, so an existing user with this name is treated as a different person.
  const isFree = name !== undefined && !(await tx.user.findUnique({ where: { name } }));
  const user = await tx.user.create({
    data: { id, admitted: true, name: isFree ? name : `${name?.slice(0, 80) ?? "user"}-${id.slice(-8)}` },
  });
  await audit(tx, user, "users.add", { name: user.name, email });
  return user;
}

/** Finds the user by account, then by verified email, or else creates a member. Links both identities to the user. */
export async function findOrCreateSignInUser(tx: DbClient, account: Account, email: string): Promise<User> {
  const address = { provider: "email", subject: email };
  const user =
    (await findUserByAccount(tx, account)) ?? (await findUserByAccount(tx, address)) ?? (await addMember(tx, email));
  // Passing `signIn.allow` also admits a user who was known only from Slack.
  if (!user.admitted) await tx.user.update({ where: { id: user.id }, data: { admitted: true } });
  const data = [account, address].map((identity) => ({ ...identity, userId: user.id }));
  const { count } = await tx.identity.createMany({ data, skipDuplicates: true });
  if (count > 0) await audit(tx, user, "users.link", { name: user.name, accounts: data.map(describeAccount) });
  return { ...user, admitted: true };
}

/** Stores the groups that a provider has just named for an account, in place of those that it named before. */
export async function storeClaims(
  services: Services,
  tx: Transaction,
  user: User,
  { provider, subject }: Account,
  claims: string[],
): Promise<void> {
  const sources = { ...services, db: tx };
  const groupNames = async (): Promise<string[]> => (await groupsOf(sources, user)).map(({ name }) => name);
  const before = await groupNames();
  await tx.identity.updateMany({ where: { provider, subject }, data: { claims, claimedAt: new Date() } });
  const after = await groupNames();
  const joined = after.filter((name) => !before.includes(name));
  const left = before.filter((name) => !after.includes(name));
  if (joined.length + left.length === 0) return;
  // Only an admin or the provider links these two kinds of account, so the inviter cannot have added them.
  const signedOut = await revokeInviterAccess(sources, user, [provider, "email"]);
  await audit(tx, user, "groups.claims", { name: user.name, joined, left, ...(signedOut && { signedOut }) });
  tx.afterCommit(() => announceAccessChange(services));
}
