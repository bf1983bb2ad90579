import type { NewEvent } from "#core/events.ts";

declare module "#core/tool.ts" {
  interface Tool {
    /** Its input and its output are the requester's alone. */
    private?: boolean;
  }
}

/** What everyone but the requester reads in place of private text. */
export const WITHHELD = "(private to the person who asked)";

/**
 * A run's record is seen by its channel, and inherited by whoever continues its thread. This gives an event the
 * `shown` values for all of them, and sets the true ones aside for the readers that ask for `own`.
 */
export function privately<Event extends NewEvent>(event: Event, shown: Partial<Event>): Event {
  const kept = Object.fromEntries(Object.entries(event).filter(([key]) => key in shown));
  return { ...event, ...shown, private: kept };
}

/** A stored event's fields, as its run's requester reads them or as anyone else does. */
export function fieldsOf(data: unknown, own: boolean): object {
  const { private: kept, ...shown } = data as { private?: object };
  return own ? { ...shown, ...kept } : shown;
}
