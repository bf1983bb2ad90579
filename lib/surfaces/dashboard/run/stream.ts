import { z } from "zod";
import type { RunEvent } from "#core/events.ts";
import type { Route } from "#core/feature.ts";
import { parseInput } from "#core/input.ts";
import { followDrafts } from "#platform/record/drafts.ts";
import { followEvents } from "#platform/record/read.ts";
import { eventStream } from "../event-stream.ts";
import { openRunFromUrl } from "./reader.ts";

const position = z.object({ after: z.coerce.number().pipe(z.int32().nonnegative()) });

/** Streams a run's events after a `seq`, and its text as it is generated. The last event is `end`. */
export const runStream: Route = async (services, request, params) => {
  const { run, own, reader } = await openRunFromUrl(services, request, params);
  const lastSeen = request.headers.get("last-event-id") ?? new URL(request.url).searchParams.get("after");
  // Clamp to the end of the record, so that the `ended` event cannot be skipped.
  const after = Math.min(parseInput(position, { after: lastSeen }).after, run.lastSeq);
  return eventStream(request, reader.id, async (send, signal) => {
    if (!run.endedAt || after < run.lastSeq) {
      const drafts = followDrafts(services.bus, run.id, (update) =>
        send("tail" in update ? "output" : "delta", update),
      );
      function sendEvent(event: RunEvent): void {
        send("event", event, event.seq);
        // A page drops its drafts at these events, and may get them after the drafts that came later.
        if (event.type === "started" || event.type === "retry") drafts.resend();
      }
      await followEvents({ ...services, actor: reader }, run.id, sendEvent, { after, own, signal }).finally(
        drafts.stop,
      );
    }
    send("end", {});
  });
};
