import { useEffect, useRef, useState } from "react";
import { isDraftOf, type LiveOutput, type PlacedDelta, withDelta } from "#core/drafts.ts";
import { callKey, type Delta, type RunEvent } from "#core/events.ts";
import type { RecordWindow } from "#surfaces/dashboard/run/window.ts";
import { scheduleRefresh } from "../../shell/schedule-refresh.ts";
import { useStream } from "../../shell/use-stream.ts";
import { useAddProgressEvents } from "../progress/context.tsx";
import type { ShownOutput } from "./items.ts";

/** A page that is left open drops its oldest events beyond this number. */
const MAX_EVENTS = 3000;
/** These events change the server-rendered details, buttons or panels. An ordinary step produces none of them. */
const REFRESH_EVENTS = new Set<RunEvent["type"]>([
  "started",
  "approval_requested",
  "approval_decided",
  "mode_changed",
  "stop_requested",
  "pull_request",
  "review_pinned",
  "verdict",
  "ended",
]);

const usesMemory = (event: RunEvent): boolean =>
  event.type === "delivered"
    ? Boolean(event.preface?.includes("<memories"))
    : event.type === "tool_result" && event.tool === "memory_recall";

interface Followed extends Pick<RecordWindow, "events" | "follows"> {
  drafts: Delta[];
  outputs: ShownOutput[];
}

const withoutCall = (outputs: ShownOutput[], call: Omit<LiveOutput, "tail">): ShownOutput[] =>
  outputs.filter((output) => callKey(output) !== callKey(call));

function withEvent({ events, drafts, outputs, follows }: Followed, event: RunEvent): Followed {
  // After these events, any text that was still streaming will never be completed.
  const kept = ["started", "retry", "ended"].includes(event.type)
    ? []
    : drafts.filter((draft) => !("step" in event && isDraftOf(draft, event.step, event.type)));
  return {
    events: [...events.slice(1 - MAX_EVENTS), event],
    drafts: kept,
    outputs: event.type === "tool_result" ? withoutCall(outputs, event) : outputs,
    follows: follows && event.type !== "ended",
  };
}

/** Returns a page of a run's record, and appends new events to it while the run is live. */
export function useRecord(runId: string, page: RecordWindow): Followed {
  const [record, setRecord] = useState<Followed>({
    events: page.events,
    follows: page.follows,
    drafts: [],
    outputs: [],
  });
  const seq = useRef(page.events.at(-1)?.seq ?? 0);
  const updates = useRef(0);
  const addEvents = useAddProgressEvents();
  // The server read this page after the totals, so it may contain events that the totals lack.
  useEffect(() => addEvents(page.follows ? page.events : []), [addEvents, page]);

  useStream<{ event: RunEvent; delta: PlacedDelta; output: LiveOutput }>(record.follows, {
    url: () => `/api/runs/${runId}/stream?after=${seq.current}`,
    on: {
      event(event) {
        seq.current = event.seq;
        setRecord((last) => withEvent(last, event));
        addEvents([event]);
        if (REFRESH_EVENTS.has(event.type) || usesMemory(event)) scheduleRefresh();
      },
      delta: (delta) => setRecord((last) => ({ ...last, drafts: withDelta(last.drafts, delta) })),
      output: (output) =>
        setRecord((last) => ({
          ...last,
          outputs: [...withoutCall(last.outputs, output), { ...output, count: ++updates.current }],
        })),
    },
    onDrop: () => setRecord((last) => ({ ...last, drafts: [] })),
  });
  return record;
}
