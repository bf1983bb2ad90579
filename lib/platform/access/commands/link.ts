import { z } from "zod";
import { type Actor, type Context, command } from "#core/command.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { notOneOf } from "#core/suggest.ts";
import { code } from "#core/text.ts";
import { FORGE_KINDS } from "#platform/config/blocks/forges.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { audit } from "../audit.ts";
import { type Account, describeAccount, findUserByAccount } from "../identities.ts";
import { getUserRow, requireAdmin, userName } from "../users.ts";

type Forge = ReturnType<Context["forges"]["all"]>[number];

function getForge({ forges }: Context, name: string): Forge {
  const names = forges.all().map((forge) => forge.name);
  const found = forges.all().find((forge) => forge.name === name);
  if (!found) throw new AppError("invalid", notOneOf(name, "a forge", "forges", names));
  return found;
}

/** An account is linked by its id, because a login can pass to another person. */
async function lookUpAccount(forge: Forge, typed: string): Promise<Account> {
  const login = typed.replace("@", "");
  const found = await forge.lookUpAccount(login).catch((error) => {
    const otherwise = forge.provider === "github" ? ", or give its number with --github-id" : "";
    throw new AppError(
      "invalid",
      `Cannot look ${login} up: ${messageOf(error).replace(/\.$/, "")}. Check the login${otherwise}.`,
    );
  });
  return { provider: forge.provider, subject: found.id, label: found.login };
}

export const accountFields = {
  forge: z.string().trim().max(100).optional().describe("A forge's name in the config, for --login"),
  login: z
    .string()
    .trim()
    .regex(/^@?\w[\w.-]{0,99}$/, "expected a login")
    .optional()
    .describe("Their login on that forge"),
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

/** This may send a request to a forge, so call it before starting a transaction. */
export async function findAccounts(
  context: Context,
  { forge, login, github, githubId, slack, email }: z.output<z.ZodObject<typeof accountFields>>,
): Promise<Account[]> {
  if (!forge !== !login) throw new AppError("invalid", "Give --forge and --login together.");
  if (login || github || githubId || slack || email)
    requireAdmin(context.actor, "link an account, since its owner can then act as that person");
  return [
    ...(forge && login ? [await lookUpAccount(getForge(context, forge), login)] : []),
    ...(github ? [await lookUpAccount(getForge(context, "github"), github)] : []),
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
  summary: "Say which forge account, Slack account or email address is a person's (admins only)",
  input: z.strictObject({ name: userName, ...accountFields }),
  positional: ["name"],
  grant: "users:write",
  async run(context, { name, ...accountInput }) {
    const accounts = await findAccounts(context, accountInput);
    if (accounts.length === 0)
      throw new AppError("invalid", "Say what to link: --forge with --login, --github, --slack or --email.");
    return context.db.$transaction(async (tx) => linkAccounts(tx, context.actor, await getUserRow(tx, name), accounts));
  },
  text: ({ name, accounts }) => [`Linked ${accounts.join(", ")} to `, code(name), "."],
});

export const unlinkUser = command({
  name: "users.unlink",
  summary: "Forget a person's accounts of one kind (admins only)",
  input: z.strictObject({
    name: userName,
    provider: z.string().trim().max(100).describe("github, slack, oidc, email, or a forge's name"),
  }),
  positional: ["name", "provider"],
  grant: "users:write",
  async run({ db, actor, forges }, { name, provider }) {
    requireAdmin(actor, "unlink an account");
    const forge = forges.all().find((each) => each.name === provider);
    const kinds = [...FORGE_KINDS, "slack", "oidc", "email"];
    if (!forge && !kinds.includes(provider))
      throw new AppError("invalid", notOneOf(provider, "a kind of account or a forge", "kinds", kinds));
    return db.$transaction(async (tx) => {
      const { id } = await getUserRow(tx, name);
      const { count } = await tx.identity.deleteMany({
        where: { userId: id, provider: forge?.provider ?? { startsWith: provider } },
      });
      if (count === 0) throw new AppError("not_found", `${name} has no ${provider} account linked.`);
      await audit(tx, actor, "users.unlink", { name, provider });
      return { name, provider };
    });
  },
  text: ({ name, provider }) => [`Unlinked ${provider} from `, code(name), "."],
});
