import { createPrivateKey } from "node:crypto";
import type { Octokit } from "octokit";
import { AppError, isAppError } from "#core/errors.ts";
import { requireSecret } from "#platform/config/load.ts";
import { addSecret } from "#platform/record/mask.ts";
import { type Address, apiUrl, fullNameOf, isSiteOfVariables, type Remote, type Site } from "./address.ts";

/** A token lasts an hour. One with less than this time left is replaced, since it could expire during a long push. */
const MARGIN_MS = 20 * 60_000;

/** Installation tokens, cached by the config's variables so that a reload clears them. */
const tokenCache = new WeakMap<Site["variables"], Map<string, { token: string; expires: number }>>();

/** Returns the name of the environment variable that holds a repo's credential, if there is one. */
export function credentialVariable(site: Site, remote?: Remote): string | undefined {
  const { variables } = site;
  const named = remote?.tokenEnv ?? site.tokenEnv;
  if (named || !isSiteOfVariables(site)) return named;
  if (variables.GITHUB_APP_ID || variables.GITHUB_APP_PRIVATE_KEY) return "GITHUB_APP_PRIVATE_KEY";
  return variables.GITHUB_TOKEN ? "GITHUB_TOKEN" : undefined;
}

function privateKeyOf({ variables }: Site): string {
  // The variable often holds the key on one line, with its line breaks written as `\n`.
  const pem = (variables.GITHUB_APP_PRIVATE_KEY ?? "").replace(/(\\r)?\\n/g, "\n").trim();
  try {
    return String(createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }));
  } catch {
    throw new AppError("setup", "GITHUB_APP_PRIVATE_KEY must hold the text of the App's .pem file, in double quotes.");
  }
}

export async function appClient(site: Site): Promise<Octokit> {
  const connection = { baseUrl: apiUrl(site), credential: "GITHUB_APP_ID with GITHUB_APP_PRIVATE_KEY" };
  return (await import("./octokit.ts")).asApp(connection, requireSecret(site, "GITHUB_APP_ID"), privateKeyOf(site));
}

/** Returns an installation token that is limited to this repo, from the cache if it is fresh enough. */
async function getInstallationToken(site: Site, address: Address): Promise<string> {
  const tokens = tokenCache.get(site.variables) ?? new Map<string, { token: string; expires: number }>();
  tokenCache.set(site.variables, tokens);
  const cached = tokens.get(fullNameOf(address));
  if (cached && cached.expires - Date.now() > MARGIN_MS) return cached.token;

  const { apps } = (await appClient(site)).rest;
  const installation = await apps.getRepoInstallation({ ...address }).catch((error) => {
    const isMissing = isAppError(error) && error.code === "not_found";
    throw isMissing ? new AppError("not_found", `The GitHub App is not installed on ${fullNameOf(address)}.`) : error;
  });
  const { data } = await apps.createInstallationAccessToken({
    installation_id: installation.data.id,
    repositories: [address.repo],
  });
  addSecret(data.token);
  tokens.set(fullNameOf(address), { token: data.token, expires: Date.parse(data.expires_at) });
  return data.token;
}

export function forgetToken(site: Site, address: Address): void {
  tokenCache.get(site.variables)?.delete(fullNameOf(address));
}

export async function getGitHubToken(site: Site, credential: string, address: Address): Promise<string> {
  return credential === "GITHUB_APP_PRIVATE_KEY"
    ? getInstallationToken(site, address)
    : requireSecret(site, credential);
}
