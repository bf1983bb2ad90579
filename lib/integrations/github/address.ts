import { AppError } from "#core/errors.ts";
import { parseRemote } from "#machine/git/address.ts";
import type { GitHubRepoOptions } from "#platform/config/blocks/github.ts";
import type { Config } from "#platform/config/load.ts";

type Settings = Pick<Config, "variables" | "github">;

/** The fields of a repo that the GitHub integration needs. */
export interface Remote {
  name: string;
  url: string;
  tokenEnv?: string;
}

export interface Address {
  owner: string;
  repo: string;
}

export const fullNameOf = ({ owner, repo }: Address): string => `${owner}/${repo}`;

export function apiUrl({ variables }: Settings): string {
  const url = variables.GITHUB_API_URL?.trim().replace(/\/+$/, "") || "https://api.github.com";
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new AppError("setup", `GITHUB_API_URL must be an address that starts with https://, not "${url}".`);
  return url;
}

/** Returns the web origins that host the API's repos. An Enterprise credential must never be sent to github.com. */
export function webOrigins(config: Settings): [URL, ...URL[]] {
  const api = new URL(apiUrl(config));
  if (api.pathname.endsWith("/api/v3")) return [new URL(api.origin)];
  if (/^api\.(github\.com|.+\.ghe\.com)$/.test(api.hostname)) return [new URL(api.origin.replace("//api.", "//"))];
  return [new URL("https://github.com"), new URL(api.origin)];
}

/** Whether git may send GitHub's credential to this address. */
export function isServedByGitHub(config: Settings, url: string): boolean {
  return webOrigins(config).some(({ origin }) => origin === URL.parse(url)?.origin);
}

export function githubRepoOptions({ github }: Settings, name: string): GitHubRepoOptions {
  return (Object.hasOwn(github.repos, name) && github.repos[name]) || {};
}

/** Returns a repo's owner and name on GitHub, or undefined if it is not on GitHub. */
export function addressOf(config: Settings, { name, url }: Remote): Address | undefined {
  const asUrl = parseRemote(url);
  const host = asUrl?.hostname.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, "");
  const isThere = host && webOrigins(config).some(({ hostname }) => hostname === host);
  const path = githubRepoOptions(config, name).fullName ?? (isThere ? asUrl?.pathname : undefined);
  const [, owner, repo] = /^\/?([\w-]+)\/([\w.-]+?)(?:\.git)?\/*$/.exec(path ?? "") ?? [];
  return owner && repo ? { owner, repo } : undefined;
}

export function matchesFullName(address: Address | undefined, fullName: string): boolean {
  return !!address && fullNameOf(address).toLowerCase() === fullName.toLowerCase();
}
