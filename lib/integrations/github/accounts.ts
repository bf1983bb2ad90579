import type { Octokit } from "octokit";
import type { Actor } from "#core/command.ts";
import type { Services } from "#core/services.ts";
import type { Account } from "#platform/access/identities.ts";
import type { Config } from "#platform/config/load.ts";
import { apiUrl, webOrigins } from "./address.ts";

const TIMEOUT_MS = 10_000;

async function accountsApi(config: Config, credential: string, token = ""): Promise<Octokit["rest"]["users"]> {
  const { withToken } = await import("./octokit.ts");
  const connection = { baseUrl: apiUrl(config), credential, signal: AbortSignal.timeout(TIMEOUT_MS) };
  // A malformed token would be quoted in fetch's error.
  return withToken(connection, /^[!-~]+$/.test(token) ? token : undefined).rest.users;
}

function toAccount({ id, login }: { id: number | bigint; login: string }): Account {
  return { provider: "github", subject: String(id), label: login };
}

/** Looks up the account's numeric id, because a GitHub login can pass to another person. */
export async function lookUpAccount(config: Config, username: string): Promise<Account> {
  const users = await accountsApi(config, "GITHUB_TOKEN", config.variables.GITHUB_TOKEN);
  return toAccount((await users.getByUsername({ username })).data);
}

/** Returns the account that a sign-in token belongs to, with its verified email addresses. */
export async function readSignedInAccount(
  config: Config,
  token?: string,
): Promise<{ account: Account; emails: string[] }> {
  const users = await accountsApi(config, "the sign-in token", token);
  const [user, emails] = await Promise.all([users.getAuthenticated(), users.listEmailsForAuthenticatedUser()]);
  return {
    account: toAccount(user.data),
    emails: emails.data.filter(({ verified }) => verified).map(({ email }) => email.toLowerCase()),
  };
}

/** Returns the noreply address that GitHub credits to the user's linked account, or undefined if they have none. */
export async function authorEmail({ db, config }: Services, user: Actor): Promise<string | undefined> {
  const identity = await db.identity.findFirst({ where: { provider: "github", userId: user.id } });
  const name = (identity?.label ?? user.name).replace(/@.*|[^\w-]/g, "") || "user";
  return identity ? `${identity.subject}+${name}@users.noreply.${webOrigins(config.current)[0].hostname}` : undefined;
}
