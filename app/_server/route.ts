import type { RouteName } from "#server/runtime.ts";

/** Returns a route handler that forwards the request to the feature that registered the named route. */
export function route(name: RouteName): (request: Request) => Promise<Response> {
  return (request) => globalThis.switchboard.route(name, request);
}
