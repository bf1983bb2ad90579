import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { Fault } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { entryFor, isListed, isPublic, type Target, targetOf } from "./hosts.ts";
import { isRegistry } from "./registries.ts";
import { upstreamFor } from "./upstream.ts";

/** Something that a wall stopped, which the gate could not have seen coming. */
export interface WallRefusal {
  rule: string;
  reason: string;
  host?: string;
}

export interface Reach {
  /** Whose allowed hosts count. */
  threadId?: string;
  /** Every public address is allowed. */
  anyPublic?: boolean;
}

export interface EgressAccess extends Reach {
  onRefused(refusal: WallRefusal): void;
}

/** Reports a refusal, and returns the error that tells the client. */
export function refuse(access: EgressAccess, refusal: WallRefusal): Fault {
  access.onRefused(refusal);
  return new Fault("forbidden", refusal.reason);
}

/** How to reach a host that passed: through the host's own proxy, or at the very addresses that were judged. */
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

/** Judges the name first, since even looking one up carries data out, and then each address that it has. */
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
  const passes = ({ address }: LookupAddress): boolean =>
    isPublic(address) || isListed(entries, { ...target, host: address });
  const open = addresses.filter(passes);
  const closed = addresses.find((address) => !passes(address));
  if (!closed || (open.length > 0 && !upstream)) return { ...target, upstream, addresses: open };
  // A company's own registry is often private, and the host's settings vouch for it.
  if (await isRegistry(variables, target)) return { ...target, upstream, addresses };
  const reason = `${target.host} is at ${closed.address}, a private address. An admin can add that address to egress.allow in config.yaml.`;
  return { rule: "egress:private", reason };
}
