import { AppError } from "#core/errors.ts";
import { fullNameOn, repoOptions } from "#features/forges/address.ts";
import { parseRemote } from "#machine/git/address.ts";
import type { ForgeConfig } from "#platform/config/blocks/forges.ts";
import type { Config } from "#platform/config/load.ts";

/** One GitHub. Without a `url`, it is the one that GITHUB_API_URL names. */
export type Site = Pick<Config, "variables"> & Pick<ForgeConfig, "repos" | "tokenEnv"> & { url?: string };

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

export function apiUrl({ variables, url: web }: Site): string {
  if (web) return /\/\/(github\.com|.+\.ghe\.com)$/.test(web) ? web.replace("//", "//api.") : `${web}/api/v3`;
  const url = variables.GITHUB_API_URL?.trim().replace(/\/+$/, "") || "https://api.github.com";
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new AppError("setup", `GITHUB_API_URL must be an address that starts with https://, not "${url}".`);
  return url;
}

/** Returns the web origins that host the API's repos. An Enterprise credential must never be sent to github.com. */
export function webOrigins(site: Site): [URL, ...URL[]] {
  const api = new URL(apiUrl(site));
  if (api.pathname.endsWith("/api/v3")) return [new URL(api.origin)];
  if (/^api\.(github\.com|.+\.ghe\.com)$/.test(api.hostname)) return [new URL(api.origin.replace("//api.", "//"))];
  return [new URL("https://github.com"), new URL(api.origin)];
}

/** Whether the `GITHUB_` variables are about this GitHub. Their credential must never be sent to another. */
export const isSiteOfVariables = (site: Site): boolean =>
  !site.url || apiUrl(site) === apiUrl({ ...site, url: undefined });

/** Whether git may send GitHub's credential to this address. */
export function isServedByGitHub(site: Site, url: string): boolean {
  return webOrigins(site).some(({ origin }) => origin === URL.parse(url)?.origin);
}

/** Returns a repo's owner and name on GitHub, or undefined if it is not on GitHub. */
export function addressOf(site: Site, { name, url }: Remote): Address | undefined {
  const asUrl = parseRemote(url);
  const host = asUrl?.hostname.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, "");
  // An entry of `forges` has its own port, and another forge may be on the same host.
  const isThere = (!site.url || host === "github.com") && webOrigins(site).some(({ hostname }) => hostname === host);
  const path =
    (site.url && fullNameOn({ ...site, url: site.url }, { name, url })) ||
    (repoOptions(site, name).fullName ?? (isThere ? asUrl?.pathname : undefined));
  const [, owner, repo] = /^\/?([\w-]+)\/([\w.-]+?)(?:\.git)?\/*$/.exec(path ?? "") ?? [];
  return owner && repo ? { owner, repo } : undefined;
}

export function matchesFullName(address: Address | undefined, fullName: string): boolean {
  return !!address && fullNameOf(address).toLowerCase() === fullName.toLowerCase();
}
