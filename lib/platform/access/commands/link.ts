import { z } from "zod";
import { type Actor, type Context, command } from "#core/command.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { code } from "#core/text.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { audit } from "../audit.ts";
import { type Account, describeAccount, findUserByAccount } from "../identities.ts";
import { getUserRow, requireAdmin, userName } from "../users.ts";

function lookUpAccount({ forge }: Context, login: string): Promise<Account> {
  return forge.lookUpAccount(login).catch((error) => {
    const reason = messageOf(error).replace(/\.$/, "");
    throw new AppError(
      "invalid",
      `Cannot look ${login} up: ${reason}. Check the login, or give its number with --github-id.`,
    );
  });
}

export const accountFields = {
  github: z
    .string()
    .trim()
    .regex(/^@?[\w-]{1,60}$/, "expected a GitHub login")
    .optional()
    .describe("A GitHub login"),
  githubId: z.int().positive().optional().describe("A GitHub account's number, which needs no look-up"),
  slack: z
    .string()
    .trim()
    .regex(/^[UW][A-Z0-9]+$/, "expected a Slack member id, such as U012AB3CD")
    .optional()
    .describe("A Slack member id"),
  email: z.string().trim().toLowerCase().pipe(z.email()).optional().describe("The address that they sign in with"),
};

/** This may send a request to GitHub, so call it before starting a transaction. */
export async function findAccounts(
  context: Context,
  { github, githubId, slack, email }: z.output<z.ZodObject<typeof accountFields>>,
): Promise<Account[]> {
  if (github || githubId || slack || email)
    requireAdmin(context.actor, "link an account, since its owner can then act as that person");
  return [
    ...(github ? [await lookUpAccount(context, github.replace("@", ""))] : []),
    ...Object.entries({ github: githubId, slack, email }).flatMap(([provider, subject]) =>
      subject ? [{ provider, subject: String(subject) }] : [],
    ),
  ];
}

export async function linkAccounts(
  tx: DbClient,
  actor: Actor,
  user: { id: string; name: string },
  accounts: Account[],
): Promise<{ name: string; accounts: string[] }> {
  for (const account of accounts) {
    const owner = await findUserByAccount(tx, account);
    if (!owner) await tx.identity.create({ data: { ...account, userId: user.id } });
    else if (owner.id !== user.id)
      throw new AppError("conflict", `${describeAccount(account)} is linked to ${owner.name}. Unlink it first.`);
  }
  const linked = { name: user.name, accounts: accounts.map(describeAccount) };
  await audit(tx, actor, "users.link", linked);
  return linked;
}

export const linkUser = command({
  name: "users.link",
  summary: "Say which GitHub account, Slack account or email address is a person's (admins only)",
  input: z.strictObject({ name: userName, ...accountFields }),
  positional: ["name"],
  grant: "users:write",
  async run(context, { name, ...accountInput }) {
    const accounts = await findAccounts(context, accountInput);
    if (accounts.length === 0) throw new AppError("invalid", "Say what to link: --github, --slack or --email.");
    return context.db.$transaction(async (tx) => linkAccounts(tx, context.actor, await getUserRow(tx, name), accounts));
  },
  text: ({ name, accounts }) => [`Linked ${accounts.join(", ")} to `, code(name), "."],
});

export const unlinkUser = command({
  name: "users.unlink",
  summary: "Forget a person's accounts of one kind (admins only)",
  input: z.strictObject({ name: userName, provider: z.enum(["github", "slack", "oidc", "email"]) }),
  positional: ["name", "provider"],
  grant: "users:write",
  async run({ db, actor }, { name, provider }) {
    requireAdmin(actor, "unlink an account");
    return db.$transaction(async (tx) => {
      const { id } = await getUserRow(tx, name);
      const { count } = await tx.identity.deleteMany({ where: { userId: id, provider: { startsWith: provider } } });
      if (count === 0) throw new AppError("not_found", `${name} has no ${provider} account linked.`);
      await audit(tx, actor, "users.unlink", { name, provider });
      return { name, provider };
    });
  },
  text: ({ name, provider }) => [`Unlinked ${provider} from `, code(name), "."],
});
