import type { Command } from "./command.ts";
import type { LiveRun } from "./live-run.ts";
import type { Services } from "./services.ts";
import type { Tool } from "./tool.ts";

export type Route = (services: Services, request: Request) => Promise<Response>;

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
  /** What to do about a failure. */
  cure?: string;
  /** The repo that it is about. Only those who may know of the repo are shown the check. */
  repo?: string;
}

/** What a folder gives the product. `server/features.ts` lists them all. */
export interface Feature {
  commands?: readonly Command[];
  /** What the route handlers in app/ call, by name. */
  routes?: Record<string, Route>;
  /** Runs at boot, and may answer how to stop. */
  start?(services: Services): Promise<(() => Promise<void> | void) | undefined>;
  /** What `doctor` reports. */
  checks?(services: Services): Promise<Check[]>;

  /** The relayed tools that this run is offered. */
  tools?(services: Services, run: LiveRun): Promise<readonly Tool[]> | readonly Tool[];
  /** Added to the system prompt. It must not change from turn to turn, or providers' prompt caches miss. */
  instructions?(services: Services, run: LiveRun): Promise<string | undefined> | string | undefined;
  /** Put before the request, once, when a run first starts. For what differs from run to run. */
  preface?(services: Services, run: LiveRun): Promise<string | undefined>;
  /** Asked when the model has finished. An answer says what is missing: the model is told once, and then the run fails with it. */
  unfinished?(services: Services, run: LiveRun): Promise<string | undefined>;
  /** Called when nothing is missing, with the workspace still open. A late follow-up or a restart can bring it round again. */
  beforeSuccess?(services: Services, run: LiveRun): Promise<void>;
}

export function feature<const Definition extends Feature>(definition: Definition): Definition {
  return definition;
}

/** What does the work of a built-in agent that has no model of its own. */
export function workflowFor(
  features: readonly Feature[],
  base: string,
): NonNullable<Feature["workflows"]>[string] | undefined {
  return features.map(({ workflows }) => workflows?.[base]).find(Boolean);
}
