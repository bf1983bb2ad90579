import { useEffect, useRef, useState } from "react";
import type { Delta, RunEvent } from "#core/events.ts";
import type { RecordWindow } from "#surfaces/dashboard/run/window.ts";
import { scheduleRefresh } from "../../shell/schedule-refresh.ts";
import { useStream } from "../../shell/use-stream.ts";
import { useAddProgressEvents } from "../progress/context.tsx";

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
}

const isDraftOf = (draft: Delta, step: string, kind: string): boolean => draft.step === step && draft.kind === kind;

function withEvent({ events, drafts, follows }: Followed, event: RunEvent): Followed {
  // After these events, any text that was still streaming will never be completed.
  const kept = ["started", "retry", "ended"].includes(event.type)
    ? []
    : drafts.filter((draft) => !("step" in event && isDraftOf(draft, event.step, event.type)));
  return { events: [...events.slice(1 - MAX_EVENTS), event], drafts: kept, follows: follows && event.type !== "ended" };
}

function withDelta(record: Followed, delta: Delta): Followed {
  const current = record.drafts.find((draft) => isDraftOf(draft, delta.step, delta.kind));
  const others = record.drafts.filter((draft) => draft !== current);
  return { ...record, drafts: [...others, { ...delta, text: (current?.text ?? "") + delta.text }] };
}

/** Returns a page of a run's record, and appends new events to it while the run is live. */
export function useRecord(runId: string, page: RecordWindow): Followed {
  const [record, setRecord] = useState<Followed>({ events: page.events, follows: page.follows, drafts: [] });
  const seq = useRef(page.events.at(-1)?.seq ?? 0);
  const addEvents = useAddProgressEvents();
  // The server read this page after the totals, so it may contain events that the totals lack.
  useEffect(() => addEvents(page.follows ? page.events : []), [addEvents, page]);

  useStream<{ event: RunEvent; delta: Delta }>(record.follows, {
    url: () => `/api/runs/${runId}/stream?after=${seq.current}`,
    on: {
      event(event) {
        seq.current = event.seq;
        setRecord((last) => withEvent(last, event));
        addEvents([event]);
        if (REFRESH_EVENTS.has(event.type) || usesMemory(event)) scheduleRefresh();
      },
      delta: (delta) => setRecord((last) => withDelta(last, delta)),
    },
    onDrop: () => setRecord((last) => ({ ...last, drafts: [] })),
  });
  return record;
}
