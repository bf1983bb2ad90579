import { useEffect, useEffectEvent, useRef } from "react";
import { INBOX_LABELS } from "#core/inbox.ts";
import type { InboxSummary } from "#surfaces/dashboard/pulse/inbox.ts";

const HIDDEN_POLL_MS = 20_000;

/** Keeps the count in front of the tab's title, which Next replaces on each navigation. */
function useCountInTitle(count: number): void {
  useEffect(() => {
    function show(): void {
      const plain = document.title.replace(/^\(\d+\) /, "");
      const title = count > 0 ? `(${count}) ${plain}` : plain;
      if (plain && document.title !== title) document.title = title;
    }
    show();
    const observer = new MutationObserver(show);
    observer.observe(document.head, { childList: true, subtree: true, characterData: true });
    return () => observer.disconnect();
  }, [count]);
}

/** Shows a notification for each item that arrives while the person is looking elsewhere. */
function useNotifications({ notices }: InboxSummary): void {
  const seen = useRef(new Set(notices.map(({ id }) => id)));
  useEffect(() => {
    for (const { id, kind, title, text, href } of notices) {
      if (seen.current.has(id)) continue;
      seen.current.add(id);
      if (globalThis.Notification?.permission !== "granted" || document.hasFocus()) continue;
      try {
        // With the same tag, several open tabs show one notification.
        const notification = new Notification(`${INBOX_LABELS[kind]}: ${title}`, { body: text, tag: id });
        notification.onclick = () => window.open(href, "_blank", "noopener");
      } catch {
        // Chrome on Android grants the permission, but shows notifications only from a service worker.
      }
    }
  }, [notices]);
}

/** A hidden tab holds no connection, so it connects from time to time for just the first frame. */
function usePollWhileHidden(url: string, onInbox: (inbox: InboxSummary) => void): void {
  const report = useEffectEvent(onInbox);
  useEffect(() => {
    const timer = setInterval(() => {
      if (!document.hidden) return;
      const source = new EventSource(url);
      source.onerror = () => source.close();
      source.addEventListener("inbox", ({ data }) => {
        source.close();
        report(JSON.parse(data));
      });
    }, HIDDEN_POLL_MS);
    return () => clearInterval(timer);
  }, [url]);
}

/** Tells the person of their inbox outside the page: in the tab's title, and by notifications. */
export function useInboxAlerts(inbox: InboxSummary, url: string, onInbox: (inbox: InboxSummary) => void): void {
  useCountInTitle(inbox.count);
  useNotifications(inbox);
  usePollWhileHidden(url, onInbox);
}
