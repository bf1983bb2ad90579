import { z } from "zod";
import { command } from "#core/command.ts";
import type { RunEvent } from "#core/events.ts";
import { headline, lines } from "#core/text.ts";
import { readEvents } from "#platform/record/read.ts";
import { eventLine } from "../event-line.ts";
import { runId } from "../request.ts";
import { getVisibleRun } from "../view.ts";

function summaryOf(event: RunEvent): string {
  if (event.type === "ended")
    return [event.status, event.error && headline(event.error, 300)].filter(Boolean).join(": ");
  return eventLine(event) ?? ("text" in event ? headline(event.text) : "");
}

export const runEvents = command({
  name: "runs.events",
  summary: "Show a run's record",
  input: z.strictObject({
    id: runId,
    after: z.int32().nonnegative().default(0).describe("Only events with a higher seq"),
    limit: z.int32().positive().optional(),
  }),
  positional: ["id"],
  async run(context, { id, after, limit }) {
    const own = (await getVisibleRun(context, id)).requesterId === context.actor.id;
    return { events: await readEvents(context.db, id, { after, limit, own }) };
  },
  text: ({ events }) => lines(events.map((event) => `${event.seq} ${event.type} ${summaryOf(event)}`.trim())),
});
