import type { NewEvent, RunEvent } from "#core/events.ts";

/** The status of a call whose answer was never recorded. Proxies use it for a client that has gone away. */
export const LOST_STATUS = 499;

/** The events that close the calls which were sent and never recorded as answered, as when the server was killed. */
export function lostModelCalls(events: readonly RunEvent[]): NewEvent<"model_call">[] {
  const open = new Map<string | undefined, RunEvent<"model_call_started">>();
  for (const event of events) {
    if (event.type === "model_call_started") open.set(event.id, event);
    if (event.type === "model_call") open.delete(event.id);
  }
  return [...open.values()].map(({ id, model, estimate }) => ({
    type: "model_call",
    id,
    model,
    status: LOST_STATUS,
    ms: 0,
    usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    costUsd: null,
    partial: true,
    estimate,
  }));
}
