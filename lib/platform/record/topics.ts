import type { Bus } from "#platform/db/bus.ts";

/** Any run's record grew. The payload is its id. */
export const ANY_RUN = "runs";

/** This run's record grew. */
export const runTopic = (id: string): string => `run:${id}`;

/** Carries a `Delta`. */
export const deltaTopic = (id: string): string => `delta:${id}`;

/** Someone sent this run a message, a stop or a mode. Only its worker listens. */
export const controlTopic = (id: string): string => `control:${id}`;

export function announce(bus: Bus, runId: string): void {
  bus.publish(runTopic(runId));
  bus.publish(ANY_RUN, runId);
}
