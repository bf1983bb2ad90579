import type { NewEvent } from "#core/events.ts";

/** What everyone but the requester reads in place of private text. */
export const WITHHELD = "(private to the person who asked)";

/** The tags around the parts of a preface that come from the requester's own memory. */
export const PRIVATE_FRAMES = ["memories", "handoff", "agent_message"] as const;

export type PrivateFrame = (typeof PRIVATE_FRAMES)[number];

/**
 * Replaces an event's private fields with the `shown` values, because a run's channel and anyone who continues its
 * thread can read the record. The real values are kept under `private` for readers that pass `own`.
 */
export function withPrivateFields<Event extends NewEvent>(event: Event, shown: Partial<Event>): Event {
  const kept = Object.fromEntries(Object.entries(event).filter(([key]) => key in shown));
  return { ...event, ...shown, private: kept };
}

/** Returns a stored event's fields. Private values are restored only if `own` is true. */
export function visibleEventFields(data: unknown, own: boolean): object {
  const { private: kept, ...shown } = data as { private?: object };
  return own ? { ...shown, ...kept } : shown;
}
