"use client";

import { createContext, type ReactNode, use, useCallback, useEffect, useMemo, useState } from "react";
import type { RunEvent } from "#core/events.ts";
import { scheduleRefresh } from "../../shell/schedule-refresh.ts";
import { advanceProgress, type Progress } from "./advance.ts";

/** After this many new events, the page reloads the totals from the server, which merges the timeline's bars. */
const MAX_AHEAD = 500;

const ProgressContext = createContext<Progress | undefined>(undefined);
const AddEventsContext = createContext<(events: RunEvent[]) => void>(() => {});

export const useProgress = (): Progress => use(ProgressContext) as Progress;
export const useAddProgressEvents = (): ((events: RunEvent[]) => void) => use(AddEventsContext);

/**
 * Updates the server's totals with the events that the step list receives, so that watching a run needs no extra
 * requests.
 */
export function ProgressProvider({ drawn, children }: { drawn: Progress; children: ReactNode }): ReactNode {
  const [received, setReceived] = useState<RunEvent[]>([]);
  const addEvents = useCallback(
    (events: RunEvent[]) => setReceived((last) => [...last, ...events].filter(({ seq }) => seq > drawn.seq)),
    [drawn.seq],
  );
  const progress = useMemo(() => received.reduce(advanceProgress, drawn), [received, drawn]);
  const isFarAhead = progress.seq - drawn.seq > MAX_AHEAD;
  useEffect(() => {
    if (isFarAhead) scheduleRefresh();
  }, [isFarAhead]);
  return (
    <AddEventsContext value={addEvents}>
      <ProgressContext value={progress}>{children}</ProgressContext>
    </AddEventsContext>
  );
}
