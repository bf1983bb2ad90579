import { parseRemote } from "#machine/git/address.ts";
import type { Repo } from "#machine/git/repos.ts";
import type { ForgeConfig, ForgeRepoOptions } from "#platform/config/blocks/forges.ts";

export function repoOptions({ repos }: Pick<ForgeConfig, "repos">, name: string): ForgeRepoOptions {
  return (Object.hasOwn(repos, name) && repos[name]) || {};
}

export const isSameName = (a: string | undefined, b: string): boolean => a?.toLowerCase() === b.toLowerCase();

/** Returns the part of an HTTP address that follows the forge's own. Only such an address may be sent its token. */
export function pathUnder(forgeUrl: string, url: string): string | undefined {
  const [forge, parsed] = [new URL(forgeUrl), URL.parse(url)];
  const prefix = forge.pathname.replace(/\/*$/, "/");
  const isThere = parsed?.origin === forge.origin && parsed.pathname.startsWith(prefix);
  return isThere ? parsed.pathname.slice(prefix.length) : undefined;
}

/** Returns a repo's name on a forge. SSH has its own port and no path prefix, so there only the host must match. */
export function fullNameOn(forge: Pick<ForgeConfig, "url" | "repos">, { name, url }: Repo): string | undefined {
  const remote = parseRemote(url);
  const isSsh = remote?.protocol === "ssh:" && isSameName(remote.hostname, new URL(forge.url).hostname);
  const path = repoOptions(forge, name).fullName ?? (isSsh ? remote.pathname : pathUnder(forge.url, url));
  return /^\/?(\w[\w.-]*(?:\/[\w.-]+?)+?)(?:\.git)?\/*$/.exec(path ?? "")?.[1];
}
