"use client";

import { WifiOff } from "lucide-react";
import { useRouter } from "next/navigation";
import { createContext, type ReactNode, use, useEffect, useRef, useState } from "react";
import type { Pulse } from "#dashboard/pulse.ts";
import { useStream } from "./use-stream.ts";

const PulseContext = createContext<Pulse>({ approvals: 0, version: "" });

export const usePulse = (): Pulse => use(PulseContext);

export function PulseProvider({ initial, children }: { initial: Pulse; children: ReactNode }): ReactNode {
  const [pulse, setPulse] = useState(initial);
  const lost = useStream<{ pulse: Pulse }>(true, { url: () => "/api/dashboard/pulse", on: { pulse: setPulse } });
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

/** Renders its page again whenever a run starts or changes status. */
export function LiveRefresh(): ReactNode {
  const router = useRouter();
  const { version } = usePulse();
  const shown = useRef(version);
  useEffect(() => {
    if (shown.current !== version) router.refresh();
    shown.current = version;
  }, [router, version]);
  return null;
}
