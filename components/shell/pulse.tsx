"use client";

import { WifiOff } from "lucide-react";
import { createContext, type ReactNode, use, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Subject } from "#surfaces/dashboard/pulse/changes.ts";
import type { Pulse } from "#surfaces/dashboard/pulse/pulse.ts";
import { scheduleRefresh } from "./schedule-refresh.ts";
import { useStream } from "./use-stream.ts";

const PulseContext = createContext<Pulse>({ approvals: 0, version: "" });

export const usePulse = (): Pulse => use(PulseContext);

/** Listeners are used instead of React state, which would drop an update if two arrived before a render. */
const listeners = new Set<(changed: Pulse["changed"]) => void>();

export function PulseProvider({ initial, children }: { initial: Pulse; children: ReactNode }): ReactNode {
  const [pulse, setPulse] = useState(initial);
  const version = useRef(initial.version);
  function onPulse(next: Pulse): void {
    if (next.version !== version.current) for (const listener of listeners) listener(next.changed);
    version.current = next.version;
    setPulse(next);
  }
  const lost = useStream<{ pulse: Pulse }>(true, { url: () => "/api/dashboard/pulse", on: { pulse: onPulse } });
  return (
    <PulseContext value={pulse}>
      {children}
      {lost && (
        <p
          role="status"
          className="fixed top-14 left-1/2 z-50 flex h-8 -translate-x-1/2 animate-late items-center gap-2 whitespace-nowrap rounded-full border bg-surface px-3.5 font-medium shadow-float lg:top-3"
        >
          <WifiOff className="text-warn" />
          Connection lost. Reconnecting…
        </p>
      )}
    </PulseContext>
  );
}

/** Refreshes the page when a run starts or changes status. With `on`, only changes to those subjects count. */
export function LiveRefresh({ on }: { on?: Subject[] }): ReactNode {
  const onChange = useEffectEvent((changed: Pulse["changed"]) => {
    if (!on || !changed || on.some((subject) => changed.includes(subject))) scheduleRefresh();
  });
  useEffect(() => {
    const listener: typeof onChange = (changed) => onChange(changed);
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }, []);
  return null;
}
