// What a sandbox may send to a package registry.
import type { IncomingHttpHeaders } from "node:http";
import { allowListEntryFor, targetOf } from "../hosts.ts";
import type { SandboxRefusal } from "../policy.ts";
import { hasBody, type ProxyRequest } from "../relay.ts";

/** Many web frameworks treat a GET as another method when a header or a query parameter names one. */
const OVERRIDE_HEADER = /^x[-_](http[-_])?method([-_]override)?$/;
const OVERRIDE_PARAMETER = /^(_method|x-http-method-override)$/i;

/** A front end that several sites share may route by these, as it does by `host`. */
const ROUTING_HEADER = /^(forwarded|x-(forwarded-.*|original-.*|rewrite-url|host))$/;

/** Describes what makes a request more than a read, if anything does. */
function describeWrite(request: ProxyRequest, url: URL): string | undefined {
  const { method, headers } = request;
  if (method !== "GET" && method !== "HEAD") return `a ${method} request`;
  if (hasBody(request)) return `a ${method} request with a body`;
  const overridesMethod =
    Object.keys(headers).some((name) => OVERRIDE_HEADER.test(name)) ||
    [...url.searchParams.keys()].some((name) => OVERRIDE_PARAMETER.test(name));
  return overridesMethod ? `a ${method} request with a method override` : undefined;
}

/** Returns a refusal if the request is not a read. It has no `host`, because allowing the host would not help. */
export function refuseWrite(request: ProxyRequest, url: URL): SandboxRefusal | undefined {
  const write = describeWrite(request, url);
  if (!write) return undefined;
  return {
    rule: "egress:read-only",
    reason: `${allowListEntryFor(targetOf(url))} is a package registry, and registries are read-only from a sandbox: only GET and HEAD with no body are allowed. The proxy refused ${write}, and sent nothing. Installing works, but publishing, logging in and auditing do not.`,
  };
}

export function withoutRoutingHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !ROUTING_HEADER.test(name)));
}
