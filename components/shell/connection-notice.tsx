"use client";

import { LogIn, WifiOff } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";

const CHECK_MS = 3000;

/** Says why a page is no longer live. An event stream hides its status code, so this requests its address again. */
export function ConnectionNotice({ url }: { url: string }): ReactNode {
  const [isSignedOut, setSignedOut] = useState(false);
  useEffect(() => {
    async function check(): Promise<void> {
      const response = await fetch(url).catch(() => undefined);
      setSignedOut(response?.status === 401);
      await response?.body?.cancel();
    }
    void check();
    const timer = setInterval(check, CHECK_MS);
    return () => clearInterval(timer);
  }, [url]);
  return (
    <p
      role="status"
      className="fixed top-14 left-1/2 z-50 flex min-h-8 -translate-x-1/2 animate-late items-center gap-2 whitespace-nowrap rounded-full border bg-surface px-3.5 font-medium shadow-float lg:top-3"
    >
      {isSignedOut ? (
        <>
          <LogIn className="text-warn" />
          You are signed out.
          {/* A new tab keeps whatever was typed into this one. */}
          <a href="/login" target="_blank" rel="noopener" className="link">
            Sign in again
          </a>
        </>
      ) : (
        <>
          <WifiOff className="text-warn" />
          Connection lost. Reconnecting…
        </>
      )}
    </p>
  );
}
