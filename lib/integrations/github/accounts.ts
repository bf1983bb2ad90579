import type { Octokit } from "octokit";
import type { ForgeUser } from "#machine/git/forge-data.ts";
import type { Account } from "#platform/access/identities.ts";
import { type Config, requireSecret } from "#platform/config/load.ts";
import { apiUrl, isSiteOfVariables, type Site } from "./address.ts";
import { toUser } from "./issues.ts";
import { credentialVariable } from "./tokens.ts";

const TIMEOUT_MS = 10_000;

async function accountsApi(site: Site, credential: string, token = ""): Promise<Octokit["rest"]["users"]> {
  const { withToken } = await import("./octokit.ts");
  const connection = { baseUrl: apiUrl(site), credential, signal: AbortSignal.timeout(TIMEOUT_MS) };
  // A malformed token would be quoted in fetch's error.
  return withToken(connection, /^[!-~]+$/.test(token) ? token : undefined).rest.users;
}

export async function lookUpAccount(site: Site, username: string): Promise<ForgeUser> {
  const credential = site.tokenEnv ?? "GITHUB_TOKEN";
  const token = site.tokenEnv || isSiteOfVariables(site) ? site.variables[credential] : undefined;
  return toUser((await (await accountsApi(site, credential, token)).getByUsername({ username })).data);
}

export async function readOwnAccount(site: Site): Promise<ForgeUser | undefined> {
  const credential = credentialVariable(site);
  if (!credential || credential === "GITHUB_APP_PRIVATE_KEY") return undefined;
  return toUser((await (await accountsApi(site, credential, requireSecret(site, credential))).getAuthenticated()).data);
}

/** Returns the account that a sign-in token belongs to, with its verified email addresses. */
export async function readSignedInAccount(
  { variables }: Config,
  token?: string,
): Promise<{ account: Account; emails: string[] }> {
  const users = await accountsApi({ variables, repos: {} }, "the sign-in token", token);
  const [{ data }, emails] = await Promise.all([users.getAuthenticated(), users.listEmailsForAuthenticatedUser()]);
  return {
    account: { provider: "github", subject: String(data.id), label: data.login },
    emails: emails.data.filter(({ verified }) => verified).map(({ email }) => email.toLowerCase()),
  };
}
