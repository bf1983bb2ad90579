import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { Fault } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { entryFor, isListed, isPublic, type Target, targetOf } from "./hosts.ts";
import { isRegistry } from "./registries.ts";
import { upstreamFor } from "./upstream.ts";

/** An action that the sandbox's limits blocked, and that the gate could not have predicted from the tool call. */
export interface WallRefusal {
  rule: string;
  reason: string;
  host?: string;
}

export interface Reach {
  /** The thread whose allowed hosts also apply. */
  threadId?: string;
  /** Every public address is allowed. */
  anyPublic?: boolean;
}

export interface EgressAccess extends Reach {
  onRefused(refusal: WallRefusal): void;
}

/** Reports a refusal, and returns the error to send to the client. */
export function refuse(access: EgressAccess, refusal: WallRefusal): Fault {
  access.onRefused(refusal);
  return new Fault("forbidden", refusal.reason);
}

/**
 * How to reach an allowed host: through the server's upstream proxy, or directly at the addresses that were checked.
 */
export interface Passage extends Target {
  upstream?: URL;
  addresses: LookupAddress[];
}

export async function hostsOfThread({ db }: Services, threadId: string): Promise<string[]> {
  return (await db.allowedHost.findMany({ where: { threadId }, orderBy: { host: "asc" } })).map(({ host }) => host);
}

function notListed(target: Target, threadId: string | undefined): WallRefusal {
  const host = entryFor(target);
  const forThread = threadId ? `A person can allow it for this thread with: egress allow ${threadId} ${host}\n` : "";
  const reason = `${host} is not an allowed host. ${forThread}An admin can add it to egress.allow in config.yaml.`;
  return { rule: "egress", reason, host };
}

/**
 * Decides whether a URL may be reached. The name is checked before its addresses, because a DNS lookup can leak data.
 */
export async function judge(
  services: Services,
  { threadId, anyPublic }: Reach,
  url: URL,
): Promise<Passage | WallRefusal> {
  const { variables, egress } = services.config.current;
  const target = targetOf(url);
  const entries = [
    ...egress.allow,
    ...(anyPublic ? ["*"] : []),
    ...(threadId ? await retryOutage(services, () => hostsOfThread(services, threadId)) : []),
  ];
  if (!isListed(entries, target) && !(await isRegistry(variables, target))) return notListed(target, threadId);

  const upstream = upstreamFor(variables, url);
  const addresses = await lookup(target.host, { all: true }).catch(() => {
    // Behind a proxy, often only the proxy can look names up.
    if (upstream && !isIP(target.host)) return [];
    throw new Fault("unavailable", `No address was found for ${target.host}.`);
  });
  const isAllowed = ({ address }: LookupAddress): boolean =>
    isPublic(address) || isListed(entries, { ...target, host: address });
  const allowed = addresses.filter(isAllowed);
  const blocked = addresses.find((address) => !isAllowed(address));
  if (!blocked || (allowed.length > 0 && !upstream)) return { ...target, upstream, addresses: allowed };
  // A company's registry often has a private address. It is trusted because the server's own settings name it.
  if (await isRegistry(variables, target)) return { ...target, upstream, addresses };
  const reason = `${target.host} is at ${blocked.address}, a private address. An admin can add that address to egress.allow in config.yaml.`;
  return { rule: "egress:private", reason };
}
