import { useRouter } from "next/navigation";
import { useEffect, useRef, useState } from "react";
import type { Delta, RunEvent } from "#core/events.ts";
import type { RecordWindow } from "#dashboard/run/window.ts";
import { useStream } from "../../shell/use-stream.ts";

/** Past this, a page that was left open drops its oldest events. */
const MAX_EVENTS = 3000;
/** The facts, the timeline and the panels are drawn by the server: at once for these events, and at leisure for the rest. */
const PRESSING = new Set([
  "started",
  "approval_requested",
  "approval_decided",
  "mode_changed",
  "stop_requested",
  "checklist",
  "pull_request",
  "ended",
]);
const LEISURE_MS = 3000;

interface Followed extends Pick<RecordWindow, "events" | "follows"> {
  drafts: Delta[];
}

const isDraftOf = (draft: Delta, step: string, kind: string): boolean => draft.step === step && draft.kind === kind;

function withEvent({ events, drafts, follows }: Followed, event: RunEvent): Followed {
  // After these, whatever was streaming will never be finished.
  const kept = ["started", "retry", "ended"].includes(event.type)
    ? []
    : drafts.filter((draft) => !("step" in event && isDraftOf(draft, event.step, event.type)));
  return { events: [...events.slice(1 - MAX_EVENTS), event], drafts: kept, follows: follows && event.type !== "ended" };
}

function withDelta(record: Followed, delta: Delta): Followed {
  const sofar = record.drafts.find((draft) => isDraftOf(draft, delta.step, delta.kind));
  const others = record.drafts.filter((draft) => draft !== sofar);
  return { ...record, drafts: [...others, { ...delta, text: (sofar?.text ?? "") + delta.text }] };
}

/** A page of the record, which grows while its run is live. */
export function useRecord(runId: string, page: RecordWindow): Followed {
  const router = useRouter();
  const [record, setRecord] = useState<Followed>({ events: page.events, follows: page.follows, drafts: [] });
  const seq = useRef(page.events.at(-1)?.seq ?? 0);
  const refresh = useRef<ReturnType<typeof setTimeout>>(undefined);

  function cancelRefresh(): void {
    clearTimeout(refresh.current);
    refresh.current = undefined;
  }
  function refreshIn(ms: number): void {
    cancelRefresh();
    refresh.current = setTimeout(() => {
      cancelRefresh();
      router.refresh();
    }, ms);
  }
  useEffect(() => () => clearTimeout(refresh.current), []);

  useStream<{ event: RunEvent; delta: Delta }>(record.follows, {
    url: () => `/api/runs/${runId}/stream?after=${seq.current}`,
    on: {
      event(event) {
        seq.current = event.seq;
        setRecord((last) => withEvent(last, event));
        if (PRESSING.has(event.type)) refreshIn(50);
        else if (!refresh.current) refreshIn(LEISURE_MS);
      },
      delta: (delta) => setRecord((last) => withDelta(last, delta)),
    },
    onDrop() {
      // A refresh that finds no server makes Next leave for the browser's error page.
      cancelRefresh();
      setRecord((last) => ({ ...last, drafts: [] }));
    },
  });
  return record;
}
