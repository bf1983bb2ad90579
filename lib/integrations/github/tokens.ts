import { createPrivateKey } from "node:crypto";
import type { Octokit } from "octokit";
import { AppError, isAppError } from "#core/errors.ts";
import { type Config, requireSecret } from "#platform/config/load.ts";
import { addSecret } from "#platform/record/mask.ts";
import { type Address, apiUrl, fullNameOf, type Remote } from "./address.ts";

/** A token lasts an hour. One with less than this time left is replaced, since it could expire during a long push. */
const MARGIN_MS = 20 * 60_000;

/** Installation tokens, cached per config object so that a reload clears them. */
const tokenCache = new WeakMap<Config, Map<string, { token: string; expires: number }>>();

/** Returns the name of the environment variable that holds a repo's credential, if there is one. */
export function credentialVariable({ variables }: Config, remote?: Remote): string | undefined {
  if (remote?.tokenEnv) return remote.tokenEnv;
  if (variables.GITHUB_APP_ID || variables.GITHUB_APP_PRIVATE_KEY) return "GITHUB_APP_PRIVATE_KEY";
  return variables.GITHUB_TOKEN ? "GITHUB_TOKEN" : undefined;
}

function privateKeyOf({ variables }: Config): string {
  // The variable often holds the key on one line, with its line breaks written as `\n`.
  const pem = (variables.GITHUB_APP_PRIVATE_KEY ?? "").replace(/(\\r)?\\n/g, "\n").trim();
  try {
    return String(createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }));
  } catch {
    throw new AppError("setup", "GITHUB_APP_PRIVATE_KEY must hold the text of the App's .pem file, in double quotes.");
  }
}

export async function appClient(config: Config): Promise<Octokit> {
  const connection = { baseUrl: apiUrl(config), credential: "GITHUB_APP_ID with GITHUB_APP_PRIVATE_KEY" };
  return (await import("./octokit.ts")).asApp(connection, requireSecret(config, "GITHUB_APP_ID"), privateKeyOf(config));
}

/** Returns an installation token that is limited to this repo, from the cache if it is fresh enough. */
async function getInstallationToken(config: Config, address: Address): Promise<string> {
  const tokens = tokenCache.get(config) ?? new Map<string, { token: string; expires: number }>();
  tokenCache.set(config, tokens);
  const cached = tokens.get(fullNameOf(address));
  if (cached && cached.expires - Date.now() > MARGIN_MS) return cached.token;

  const { apps } = (await appClient(config)).rest;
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

export function forgetToken(config: Config, address: Address): void {
  tokenCache.get(config)?.delete(fullNameOf(address));
}

export async function getGitHubToken(config: Config, credential: string, address: Address): Promise<string> {
  return credential === "GITHUB_APP_PRIVATE_KEY"
    ? getInstallationToken(config, address)
    : requireSecret(config, credential);
}
