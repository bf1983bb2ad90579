import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { GRANTS } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { code, lines, type Text } from "#core/text.ts";
import { groupClaim, type RepoAccess } from "#platform/config/blocks/access.ts";
import { name as groupName } from "#platform/config/blocks/fields.ts";
import { changeOverride, withoutOverrides } from "#platform/config/overrides.ts";
import { audit } from "../audit.ts";
import { type Group, type GroupSources, listGroups, membersOf } from "../groups.ts";
import { changeUsers, revokeInviterAccess, signedOutLines } from "../privileges.ts";
import { findUsersNamed, requireAdmin, userNames } from "../users.ts";

const name = z.string().trim().pipe(groupName).describe("The group's name");

/** `people` is everyone who is a member now, whether listed by name or named by the sign-in provider. */
type GroupView = Group & { people: string[] };

export async function listGroupsWithPeople(sources: GroupSources): Promise<GroupView[]> {
  const groups = await listGroups(sources);
  return Promise.all(
    groups.map(async (group) => ({ ...group, people: (await membersOf(sources, group)).map((user) => user.name) })),
  );
}

function groupText({ name, people, grants, claims }: GroupView): Text {
  return [
    code(name),
    `: ${people.join(", ") || "nobody"}`,
    grants.length > 0 ? `; holds ${grants.join(", ")}` : "",
    claims.length > 0 ? `; from the sign-in provider's ${claims.join(", ")}` : "",
  ];
}

function requireEditable({ actor, config }: Context, name: string): void {
  requireAdmin(actor, "change a group");
  if (Object.hasOwn(config.current.groups, name))
    throw new AppError("conflict", `The group ${name} is in config.yaml. Change it there.`);
}

function requireProvider({ config }: Context): void {
  if (!config.current.signIn.oidc)
    throw new AppError("invalid", "Claims come from an OpenID provider. Set up signIn.oidc in config.yaml first.");
}

export const setGroupsClaim = command({
  name: "groups.claim",
  summary: "Choose which claim of the sign-in provider lists a person's groups (admins only)",
  input: z.strictObject({
    claim: z.string().trim().min(1).max(500).describe("Its name, or a path such as realm_access.roles"),
  }),
  positional: ["claim"],
  async run(context, { claim }) {
    requireAdmin(context.actor, "choose the claim that lists groups");
    requireProvider(context);
    const isAsInFile = claim === withoutOverrides(context.config.current).signIn.oidc?.groupsClaim;
    await changeOverride(context, {
      key: "groupsClaim",
      value: isAsInFile ? undefined : claim,
      action: "config.groupsClaim",
    });
    return { claim };
  },
  text: ({ claim }) => ["Groups are read from the claim ", code(claim), " at each person's next sign-in."],
});

export const showGroups = command({
  name: "groups.list",
  summary: "List the groups, with their members and grants",
  input: z.strictObject({}),
  grant: "users:write",
  run: async (context) => ({
    groups: await listGroupsWithPeople(context),
    claim: context.config.current.signIn.oidc?.groupsClaim ?? null,
  }),
  table: ({ groups }) => groups.map(({ name, grants, claims, people }) => ({ name, grants, claims, people })),
  text: ({ groups }) =>
    groups.length === 0 ? "There are no groups. An admin adds one with `groups set`." : lines(groups.map(groupText)),
});

export const setGroup = command({
  name: "groups.set",
  summary: "Add a group, or replace the lists that you give (admins only)",
  input: z.strictObject({
    name,
    members: userNames.optional().describe("The people in it, as in alice,bob"),
    grants: z.array(z.enum(GRANTS)).optional().describe("What each member holds"),
    claims: z
      .array(z.string())
      .max(100)
      .transform((claims) => claims.filter((claim) => claim.trim()))
      .pipe(z.array(groupClaim))
      .optional()
      .describe("A group of the sign-in provider whose people are members too. Repeat it for more"),
  }),
  positional: ["name"],
  grant: "users:write",
  async run(context, { name, members, ...lists }) {
    const { actor } = context;
    requireEditable(context, name);
    if (lists.claims?.length) requireProvider(context);
    return changeUsers(context, async (tx) => {
      const sources = { ...context, db: tx };
      await tx.group.upsert({ where: { name }, create: { name, ...lists }, update: lists });
      if (members) {
        const users = await findUsersNamed(tx, members, "members");
        await tx.groupMember.deleteMany({ where: { groupName: name } });
        await tx.groupMember.createMany({ data: users.map(({ id }) => ({ groupName: name, userId: id })) });
      }
      const group = (await listGroups(sources)).find((found) => found.name === name) as Group;
      const users = await membersOf(sources, group);
      const signedOut: string[] = [];
      for (const user of users) if (await revokeInviterAccess(sources, user)) signedOut.push(user.name);
      await audit(tx, actor, "groups.set", { name, members, ...lists, ...(signedOut.length > 0 && { signedOut }) });
      return { ...group, people: users.map((user) => user.name), signedOut };
    });
  },
  text: (group) =>
    lines([
      groupText(group),
      ...group.members
        .filter((member) => !group.people.includes(member))
        .map((member) => [`${member} counts as a member only after `, code(`users admit ${member}`)]),
      ...signedOutLines(group.signedOut),
    ]),
});

export const removeGroup = command({
  name: "groups.remove",
  summary: "Remove a group (admins only)",
  input: z.strictObject({ name }),
  positional: ["name"],
  grant: "users:write",
  async run(context, { name }) {
    requireEditable(context, name);
    return changeUsers(context, async (tx) => {
      // A later group of the same name would otherwise inherit the access.
      const repos = (await tx.repo.findMany()).filter(({ access }) =>
        Object.values((access ?? {}) as RepoAccess)
          .flat()
          .includes(`group:${name}`),
      );
      if (repos.length > 0)
        throw new AppError(
          "conflict",
          `Take group:${name} out of these repos' access first: ${repos.map((repo) => repo.name).join(", ")}.`,
        );
      const { count } = await tx.group.deleteMany({ where: { name } });
      if (count === 0) throw new AppError("not_found", `There is no group ${name}.`);
      await audit(tx, context.actor, "groups.remove", { name });
      return { name };
    });
  },
  text: ({ name }) => ["Removed ", code(name), "."],
});
