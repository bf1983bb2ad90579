"use client";

import { createContext, type ReactNode, use, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Subject } from "#surfaces/dashboard/pulse/changes.ts";
import type { InboxSummary } from "#surfaces/dashboard/pulse/inbox.ts";
import type { Pulse } from "#surfaces/dashboard/pulse/pulse.ts";
import { useInboxAlerts } from "../inbox/use-alerts.ts";
import { ConnectionNotice } from "./connection-notice.tsx";
import { scheduleRefresh } from "./schedule-refresh.ts";
import { useStream } from "./use-stream.ts";

const STREAM_URL = "/api/dashboard/pulse";

const InboxCount = createContext(0);

export const useInboxCount = (): number => use(InboxCount);

/** Listeners are used instead of React state, which would drop an update if two arrived before a render. */
const listeners = new Set<(changed: Pulse["changed"]) => void>();

interface Frames {
  pulse: Pulse;
  inbox: InboxSummary;
}

export function PulseProvider({ initial, children }: { initial: Frames; children: ReactNode }): ReactNode {
  const [inbox, setInbox] = useState(initial.inbox);
  const version = useRef(initial.pulse.version);
  const inboxVersion = useRef(JSON.stringify(initial.inbox));
  function onPulse(next: Pulse): void {
    if (next.version !== version.current) for (const listener of listeners) listener(next.changed);
    version.current = next.version;
  }
  function onInbox(next: InboxSummary): void {
    if (JSON.stringify(next) !== inboxVersion.current) for (const listener of listeners) listener(["inbox"]);
    inboxVersion.current = JSON.stringify(next);
    setInbox(next);
  }
  const lost = useStream<Frames>(true, { url: () => STREAM_URL, on: { pulse: onPulse, inbox: onInbox } });
  useInboxAlerts(inbox, STREAM_URL, onInbox);
  return (
    <InboxCount value={inbox.count}>
      {children}
      {lost && <ConnectionNotice url={STREAM_URL} />}
    </InboxCount>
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
