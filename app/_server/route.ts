import type { RouteName } from "#server/runtime.ts";

/** A route handler that hands its request to the feature that serves it. */
export function route(name: RouteName): (request: Request) => Promise<Response> {
  return (request) => globalThis.switchboard.route(name, request);
}
