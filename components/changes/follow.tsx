"use client";

import { useRef } from "react";
import type { RunEvent } from "#core/events.ts";
import { scheduleRefresh } from "../shell/schedule-refresh.ts";
import { useStream } from "../shell/use-stream.ts";

/** Refreshes the page whenever a live run changes files after event `after`. */
export function FollowChanges({ id, after }: { id: string; after: number }): null {
  const seq = useRef(after);
  useStream<{ event: RunEvent }>(true, {
    url: () => `/api/runs/${id}/stream?after=${seq.current}`,
    on: {
      event(event) {
        seq.current = event.seq;
        if (["files_changed", "pull_request", "ended"].includes(event.type)) scheduleRefresh();
      },
    },
  });
  return null;
}
