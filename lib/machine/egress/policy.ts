import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { allowListEntryFor, isListed, isPublic, type Target, targetOf } from "./hosts.ts";
import { isRegistry } from "./registries/discover.ts";
import { upstreamFor } from "./upstream.ts";

/** An action that the sandbox's limits blocked, and that the gate could not have predicted from the tool call. */
export interface SandboxRefusal {
  rule: string;
  reason: string;
  host?: string;
}

export interface EgressScope {
  /** The thread whose allowed hosts also apply. */
  threadId?: string;
  /** Every public address is allowed. */
  anyPublic?: boolean;
  /** A host that a person has allowed for this one call. */
  approvedHost?: string;
}

export interface EgressAccess extends EgressScope {
  onRefused(refusal: SandboxRefusal): void;
  /** Called before a host is refused, in case it is the registry of a package manager that has not been asked yet. */
  findMoreRegistries?(): Promise<void>;
}

/** Reports a refusal, and returns the error to send to the client. */
export function reportRefusal(access: EgressAccess, refusal: SandboxRefusal): AppError {
  access.onRefused(refusal);
  return new AppError("forbidden", refusal.reason);
}

/**
 * How to reach an allowed host: through the server's upstream proxy, or directly at the addresses that were checked.
 */
export interface EgressRoute extends Target {
  upstream?: URL;
  addresses: LookupAddress[];
}

export async function listThreadHosts({ db }: Services, threadId: string): Promise<string[]> {
  return (await db.allowedHost.findMany({ where: { threadId }, orderBy: { host: "asc" } })).map(({ host }) => host);
}

function notListed(target: Target, threadId: string | undefined): SandboxRefusal {
  const host = allowListEntryFor(target);
  const forThread = threadId ? `A person can allow it for this thread with: egress allow ${threadId} ${host}\n` : "";
  const reason = `${host} is not an allowed host. ${forThread}An admin can add it to egress.allow in config.yaml.`;
  return { rule: "egress", reason, host };
}

/**
 * Decides whether a URL may be reached. The name is checked before its addresses, because a DNS lookup can leak data.
 */
export async function checkEgress(
  services: Services,
  { threadId, anyPublic, approvedHost }: EgressScope,
  url: URL,
): Promise<EgressRoute | SandboxRefusal> {
  const { variables, egress } = services.config.current;
  const target = targetOf(url);
  const entries = [
    ...egress.allow,
    ...(anyPublic ? ["*"] : []),
    ...(approvedHost ? [approvedHost] : []),
    ...(threadId ? await retryOutage(services, () => listThreadHosts(services, threadId)) : []),
  ];
  if (!isListed(entries, target) && !(await isRegistry(services, target))) return notListed(target, threadId);

  const upstream = upstreamFor(variables, url);
  const addresses = await lookup(target.host, { all: true }).catch(() => {
    // Behind a proxy, often only the proxy can look names up.
    if (upstream && !isIP(target.host)) return [];
    throw new AppError("unavailable", `No address was found for ${target.host}.`);
  });
  const isAllowed = ({ address }: LookupAddress): boolean =>
    isPublic(address) || isListed(entries, { ...target, host: address });
  const allowed = addresses.filter(isAllowed);
  const blocked = addresses.find((address) => !isAllowed(address));
  if (!blocked || (allowed.length > 0 && !upstream)) return { ...target, upstream, addresses: allowed };
  // A company's registry often has a private address. It is trusted because the server's own settings name it.
  if (await isRegistry(services, target)) return { ...target, upstream, addresses };
  const reason = `${target.host} is at ${blocked.address}, a private address. An admin can add that address to egress.allow in config.yaml.`;
  return { rule: "egress:private", reason };
}
