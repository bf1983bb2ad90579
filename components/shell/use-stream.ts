import { useEffect, useEffectEvent, useState } from "react";

interface Stream<Frames> {
  /** Called for each connection, so that the URL can say where to resume. */
  url(): string;
  on: { [Name in keyof Frames]: (data: Frames[Name]) => void };
  onDrop?(): void;
}

const MAX_RETRY_MS = 5000;

/**
 * Subscribes to server-sent events and returns whether the connection is lost. It does its own retries, because
 * browsers give up permanently after a proxy's 502. A hidden tab disconnects, because browsers allow only six
 * connections per host.
 */
export function useStream<Frames>(enabled: boolean, stream: Stream<Frames>): boolean {
  const [lost, setLost] = useState(false);
  const latest = useEffectEvent(() => stream);

  useEffect(() => {
    if (!enabled) return;
    let source: EventSource | undefined;
    let retry: ReturnType<typeof setTimeout> | undefined;
    let failures = 0;
    function close(): void {
      source?.close();
      clearTimeout(retry);
    }
    function connect(): void {
      close();
      if (document.hidden) return latest().onDrop?.();
      source = new EventSource(latest().url());
      for (const name of Object.keys(latest().on))
        source.addEventListener(name, ({ data }) => latest().on[name as keyof Frames](JSON.parse(data)));
      source.addEventListener("end", close);
      source.onopen = () => {
        failures = 0;
        setLost(false);
      };
      source.onerror = () => {
        close();
        latest().onDrop?.();
        setLost(true);
        retry = setTimeout(connect, Math.min(MAX_RETRY_MS, 250 * 2 ** failures++));
      };
    }
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      close();
      document.removeEventListener("visibilitychange", connect);
    };
  }, [enabled]);

  return enabled && lost;
}
