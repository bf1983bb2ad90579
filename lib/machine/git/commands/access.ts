import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { invalidInput } from "#core/input.ts";
import { code, lines } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { listGroups } from "#platform/access/groups.ts";
import { revokeAllInviterAccess, signedOutLines } from "#platform/access/privileges.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { accessEntry, parseGroupName, type RepoAccess } from "#platform/config/blocks/access.ts";
import { repoName } from "#platform/config/blocks/repos.ts";
import { findUnknownGroups } from "#platform/config/references.ts";
import { Prisma } from "#platform/db/generated/client.ts";
import { describeAccess } from "./list.ts";

/** Accepts both `--read alice --read bob` and `--read alice,bob`. */
const people = z
  .array(z.string())
  .max(1000)
  .transform((lists) => lists.flatMap((list) => list.split(/[\s,]+/).filter(Boolean)))
  .pipe(z.array(accessEntry))
  .optional();

export const accessFields = {
  read: people.describe("Who may see it and run reading agents: names, or group:<name>"),
  write: people.describe("Who may also run writing agents, which push"),
  forge: z.boolean().optional().describe("Also give linked accounts the access that they have on its forge"),
};

/** Validates a command's access lists. Returns undefined if it has neither list. */
export async function validateAccess(
  { actor, config, db }: Context,
  access: RepoAccess,
): Promise<RepoAccess | undefined> {
  if (!access.read && !access.write && !access.forge) return undefined;
  requireAdmin(actor, "set who may use a repo");
  const problems = findUnknownGroups(
    access,
    (await listGroups({ config, db })).map(({ name }) => name),
  );
  const users = new Set((await db.user.findMany({ select: { name: true } })).map(({ name }) => name));
  for (const level of ["read", "write"] as const)
    for (const entry of access[level] ?? [])
      if (parseGroupName(entry) === undefined && !users.has(entry))
        problems.push({ path: [level], message: `there is no user named ${entry}` });
  if (problems.length > 0)
    throw invalidInput(problems.map((problem) => ({ ...problem, path: problem.path.slice(0, 1) })));
  return { read: access.read ?? [], write: access.write ?? [], ...(access.forge && { forge: true }) };
}

export const setRepoAccess = command({
  name: "repos.access",
  summary: "Replace the lists of who may use a repo that was added (admins only)",
  grant: "repos:write",
  input: z.strictObject({
    name: repoName,
    ...accessFields,
    open: z.boolean().default(false).describe("Remove the lists, so that everyone who is admitted may use it"),
  }),
  positional: ["name"],
  async run(context, { name, open, ...lists }) {
    requireAdmin(context.actor, "set who may use a repo");
    if (Object.hasOwn(context.config.current.repos, name))
      throw new AppError("conflict", `${name} is in config.yaml. Set its access there.`);
    const access = (await validateAccess(context, lists)) ?? null;
    if (open === (access !== null))
      throw new AppError("invalid", "Give any of --read, --write and --forge, or --open alone.");
    const signedOut = await context.db.$transaction(async (tx) => {
      const { count } = await tx.repo.updateMany({ where: { name }, data: { access: access ?? Prisma.DbNull } });
      if (count === 0) throw new AppError("not_found", `There is no repo ${name}.`);
      await audit(tx, context.actor, "repos.access", { name, access });
      return revokeAllInviterAccess({ ...context, db: tx }, context.actor);
    });
    announceAccessChange(context);
    return { name, access, ...(signedOut.length > 0 && { signedOut }) };
  },
  text: ({ name, access, signedOut }) =>
    lines([[code(name), `: ${describeAccess(access)}`], ...signedOutLines(signedOut)]),
});
