// This file is also bundled into the plugin for a user's own OpenCode, so it imports nothing.

/** Whether an address is a local path. As in git, anything with a colon before its first slash is remote. */
export const isLocal = (address: string): boolean => !/^[^/]*:/.test(address);

/**
 * Parses a repo's address, reading the short form `user@host:path` as SSH. Returns undefined for a local path, and for
 * `helper::address`, which makes git run a program.
 */
export function parseRemote(address: string): URL | undefined {
  if (isLocal(address) || /^[\w+.-]*::/.test(address)) return undefined;
  const url = address.includes("://") ? address : `ssh://${address.replace(/:(?![^[]*\])\/*/, "/")}`;
  return URL.parse(url) ?? undefined;
}
