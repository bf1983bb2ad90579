import type { Grant } from "#core/constants.ts";
import type { Config } from "#platform/config/load.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma, User } from "#platform/db/generated/client.ts";

/** A provider says nothing when someone leaves a group, so its claims last only as long as a sign-in does. */
const CLAIMS_LAST_MS = 30 * 24 * 3600_000;

export interface GroupSources {
  db: DbClient;
  config: { current: Config };
}

export interface Group {
  name: string;
  source: "config" | "command";
  /** The people who are listed by name. `membersOf` also returns those whom the sign-in provider names. */
  members: string[];
  grants: string[];
  /** The sign-in provider's groups whose people are members too. */
  claims: string[];
}

type Person = Pick<User, "id" | "name" | "admin" | "admitted">;

/** The `provider` of an OpenID issuer's accounts. A subject, like a group, is unique only within its issuer. */
export const oidcProvider = (issuer: string): string => `oidc:${issuer.replace(/\/+$/, "")}`;

/** Lists every group. One in config.yaml replaces a stored one of the same name. */
export async function listGroups({ db, config }: GroupSources): Promise<Group[]> {
  const inFile = config.current.groups;
  const stored = await db.group.findMany();
  // Every request comes here, and `include` would make these two queries even if there were no group.
  const rows =
    stored.length > 0 ? await db.groupMember.findMany({ include: { user: { select: { name: true } } } }) : [];
  const members = Map.groupBy(rows, ({ groupName }) => groupName);
  return [
    ...Object.entries(inFile).map(([name, group]) => ({ name, source: "config" as const, ...group })),
    ...stored
      .filter(({ name }) => !Object.hasOwn(inFile, name))
      .map((group) => ({
        ...group,
        source: "command" as const,
        members: (members.get(group.name) ?? []).map(({ user }) => user.name).sort(),
      })),
  ].sort((a, b) => a.name.localeCompare(b.name));
}

/** Returns a filter for the accounts whose claims count: recent ones, from the issuer that is set up now. */
function withCurrentClaims({ signIn: { oidc } }: Config): Prisma.IdentityWhereInput {
  return {
    provider: { in: oidc ? [oidcProvider(oidc.issuer)] : [] },
    claimedAt: { gt: new Date(Date.now() - CLAIMS_LAST_MS) },
  };
}

/** Returns a person's groups. A name from Slack is unverified, so someone who is not admitted has none. */
export async function groupsOf(sources: GroupSources, { id, name, admin, admitted }: Person): Promise<Group[]> {
  if (!admitted && !admin) return [];
  const groups = await listGroups(sources);
  const accounts = groups.some(({ claims }) => claims.length > 0)
    ? await sources.db.identity.findMany({ where: { userId: id, ...withCurrentClaims(sources.config.current) } })
    : [];
  const claimed = new Set(accounts.flatMap(({ claims }) => claims));
  return groups.filter(({ members, claims }) => members.includes(name) || claims.some((claim) => claimed.has(claim)));
}

/** Returns a group's members, including those who are disabled. It agrees with `groupsOf`. */
export function membersOf(
  { db, config }: GroupSources,
  { members, claims }: Pick<Group, "members" | "claims">,
): Promise<User[]> {
  const claimed = { identities: { some: { ...withCurrentClaims(config.current), claims: { hasSome: claims } } } };
  return db.user.findMany({
    where: { AND: [{ OR: [{ admitted: true }, { admin: true }] }, { OR: [{ name: { in: members } }, claimed] }] },
    orderBy: { name: "asc" },
  });
}

export function mergeGrants(holders: { grants: readonly string[] }[]): string[] {
  return [...new Set(holders.flatMap(({ grants }) => grants))];
}

/** Returns the user with their groups' grants added to their own. Never store the result. */
export async function withGroupGrants(sources: GroupSources, user: User): Promise<User> {
  return { ...user, grants: mergeGrants([user, ...(await groupsOf(sources, user))]) };
}

/** Returns the enabled people who hold a grant, whether themselves or through a group. Admins come last. */
export async function holdersOf(sources: GroupSources, grant: Grant): Promise<User[]> {
  const groups = (await listGroups(sources)).filter(({ grants }) => grants.includes(grant));
  const members = await Promise.all(groups.map((group) => membersOf(sources, group)));
  const ids = members.flat().map(({ id }) => id);
  return sources.db.user.findMany({
    where: { disabledAt: null, OR: [{ admin: true }, { grants: { has: grant } }, { id: { in: ids } }] },
    orderBy: [{ admin: "asc" }, { name: "asc" }],
  });
}
