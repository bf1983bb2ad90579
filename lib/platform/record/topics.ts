import type { EventType, NewEvent } from "#core/events.ts";
import type { Bus } from "#platform/db/bus.ts";

/** Published when events are appended to any run. The payload is the run's id. */
export const ANY_RUN = "runs";

/** Published when events are appended to this run. The payload, if there is one, lists their types. */
export const runTopic = (id: string): string => `run:${id}`;

/** Published when a user sends this run a message, stops it or changes its mode. Only the run's worker listens. */
export const controlTopic = (id: string): string => `control:${id}`;

/** Published when any run begins or ends a wait for a person. */
export const WAITS_CHANGED = "waits";

export function notifyRunWatchers(bus: Pick<Bus, "publish">, runId: string, events: readonly NewEvent[]): void {
  bus.publish(runTopic(runId), [...new Set<EventType>(events.map(({ type }) => type))]);
  bus.publish(ANY_RUN, runId);
}
