"use client";

import { type ReactNode, useEffect, useState } from "react";
import { formatDuration, formatRelative } from "./format.ts";

/** Returns the current time, updated at the given interval. It is undefined before hydration or without an interval. */
function useClock(everyMs: number | undefined): number | undefined {
  const [now, setNow] = useState<number>();
  useEffect(() => {
    if (!everyMs) return;
    setNow(Date.now());
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** Shows a relative time, such as `5m ago` or `in 2h`, with the user's local time on hover. */
export function Time({ at, className }: { at: string | Date; className?: string }): ReactNode {
  const inBrowser = useClock(20_000) !== undefined;
  const date = new Date(at);
  return (
    <time
      dateTime={date.toISOString()}
      title={inBrowser ? date.toLocaleString() : date.toUTCString()}
      className={className}
      suppressHydrationWarning
    >
      {formatRelative(date.getTime(), Date.now())}
    </time>
  );
}

/** Shows a duration. Without an end time, it keeps counting up. */
export function Elapsed({ from, to }: { from: string; to?: string | null }): ReactNode {
  useClock(to ? undefined : 1000);
  const ms = (to ? Date.parse(to) : Date.now()) - Date.parse(from);
  return (
    <span className="tabular-nums" suppressHydrationWarning>
      {!to && ms < 10_000 ? `${Math.max(0, Math.floor(ms / 1000))}s` : formatDuration(ms)}
    </span>
  );
}
