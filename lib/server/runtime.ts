import type { z } from "zod";
import { type Actor, execute } from "#core/command.ts";
import type { RouteParams } from "#core/feature.ts";
import { errorResponse } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { authenticate, type SessionCookie, signInByLink } from "#platform/access/sessions.ts";
import type { FEATURES } from "./features.ts";

type AnyFeature = (typeof FEATURES)[number];
type AnyCommand = Extract<AnyFeature, { commands: unknown }>["commands"][number];
type Commands = { [Definition in AnyCommand as Definition["name"]]: Definition };
type KeysOf<Union> = Union extends unknown ? keyof Union : never;

export type CommandName = keyof Commands;
export type InputOf<Name extends CommandName> = z.input<Commands[Name]["input"]>;
export type ResultOf<Name extends CommandName> = Awaited<ReturnType<Commands[Name]["run"]>>;
/** `e2e/support/result-schemas.ts` reads this type to make the schemas that OpenAPI and MCP give. */
export type Results = { [Name in CommandName]: ResultOf<Name> };
export type RouteName = KeysOf<Extract<AnyFeature, { routes: unknown }>["routes"]>;

/**
 * All that app/ can reach. Next bundles its own copy of whatever it imports, so pages take only
 * types from the server's code, and find this one object on `globalThis`.
 */
export interface Runtime {
  authenticate(headers: Headers): Promise<Actor | undefined>;
  signInByLink(token: string): Promise<SessionCookie | undefined>;
  call<Name extends CommandName>(actor: Actor, name: Name, input: InputOf<Name>): Promise<ResultOf<Name>>;
  route(name: RouteName, request: Request, params?: RouteParams): Promise<Response>;
}

declare global {
  var switchboard: Runtime;
}

export function createRuntime(services: Services): Runtime {
  const commands = new Map(
    services.features.flatMap((feature) => feature.commands ?? []).map((definition) => [definition.name, definition]),
  );
  const routes = new Map(services.features.flatMap((feature) => Object.entries(feature.routes ?? {})));
  const get = <Value>(from: Map<string, Value>, name: string): Value => from.get(name) as Value;
  return {
    authenticate: (headers) => authenticate(services, headers),
    signInByLink: (token) => signInByLink(services, token),
    call: (actor, name, input) => execute({ ...services, actor, surface: "web" }, get(commands, name), input) as never,
    route: (name, request, params = {}) => get(routes, name)(services, request, params).catch(errorResponse),
  };
}
