import type { Command } from "./command.ts";
import type { Layer, Services } from "./services.ts";

/** The decoded dynamic parts of a route's path, by the names of their folders in app/. A catch-all keeps its slashes. */
export type RouteParams = Partial<Record<string, string>>;

export type Route = (services: Services, request: Request, params: RouteParams) => Promise<Response>;

/** One line of `doctor`'s report. */
export interface Check {
  name: string;
  ok: boolean;
  detail: string;
  /** What to do about a failure. */
  cure?: string;
  /** The repo that the check is about. People who may not read that repo are not shown the check. */
  repo?: string;
}

/** The commands, routes and background work that a folder adds to the product. `server/features.ts` lists them all. */
export interface Feature {
  commands?: readonly Command[];
  /** Handlers that the route files in app/ call by name. */
  routes?: Record<string, Route>;
  /** Runs at boot. It may return a function that stops what it started. */
  start?(services: Services): Promise<(() => Promise<void> | void) | undefined>;
  /** Returns lines for `doctor`. */
  checks?(services: Services): Promise<Check[]>;
  /** Throws to refuse a reload. `services.config` holds the new config. */
  checkConfig?(services: Services): Promise<unknown>;
  /** Throws to refuse a change to the deployment's settings. `layer` is as it would be, and `keys` are what is set. */
  checkSettings?(services: Services, layer: Layer, keys: string[]): void;
  /** Runs on each node after a reload, or after a command has changed part of the config. */
  configChanged?(services: Services): Promise<unknown>;
}

/** Keeps the exact types of the commands and routes, so that pages can call them by name. */
export function feature<const Definition extends Feature>(definition: Definition): Definition {
  return definition;
}
