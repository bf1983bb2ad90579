import { toStorableText } from "#core/input.ts";
import type { RouteName } from "#server/runtime.ts";

type Handler = (
  request: Request,
  context: { params: Promise<Record<string, string | string[] | undefined>> },
) => Promise<Response>;

/** Returns a route handler that forwards the request to the feature that registered the named route. */
export function route(name: RouteName): Handler {
  return async (request, context) => {
    // A decoded path can contain NUL, which the database would reject in a query.
    const params = Object.entries((await context.params) ?? {}).map(([key, value]) => [
      key,
      toStorableText([value].flat().join("/")),
    ]);
    return globalThis.switchboard.route(name, request, Object.fromEntries(params));
  };
}
