// Matches hosts against the allow list, whose entries have been normalized by `hostPattern`.
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

export interface Target {
  /** In lower case, with no brackets and no final dot. */
  host: string;
  port: number;
}

const unbracketed = (host: string): string => host.replace(/^\[|\]$/g, "");

export function targetOf(url: URL): Target {
  return {
    host: unbracketed(url.hostname).replace(/\.$/, ""),
    port: Number(url.port || (url.protocol === "https:" ? 443 : 80)),
  };
}

export function authorityOf({ host, port }: Target): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

/** Returns the allow list entry that would permit a target. */
export const allowListEntryFor = (target: Target): string => authorityOf(target).replace(/:(80|443)$/, "");

export function parseEntry(entry: string): { name: string; port?: number } {
  const [, name = entry, port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  return { name: unbracketed(name), port: port ? Number(port) : undefined };
}

export function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address);
  // Outside 2000::/3 are the old forms that wrap an IPv4 address, which the library calls unicast.
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3")));
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || (isIP(host) > 0 && ipaddr.process(host).range() === "loopback");
}

/** Whether an entry covers this IP address, directly or through a range. Wildcards never do. */
function namesAddress(name: string, address: string): boolean {
  const parsed = ipaddr.process(address);
  if (name === "localhost") return isLoopback(address);
  if (isIP(name)) return ipaddr.process(name).toString() === parsed.toString();
  const range = ipaddr.isValidCIDR(name) && ipaddr.parseCIDR(name);
  return range && range[0].kind() === parsed.kind() && parsed.match(range);
}

function namesHost(name: string, host: string): boolean {
  if (isIP(host)) return namesAddress(name, host) || (name === "*" && isPublic(host));
  return name === "*" || name === host || (name.startsWith("*.") && host.endsWith(name.slice(1)));
}

/** An entry with no port matches every port. */
export function isListed(entries: readonly string[], target: Target): boolean {
  return entries
    .map(parseEntry)
    .some(({ name, port = target.port }) => port === target.port && namesHost(name, target.host));
}
