"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, startTransition, useEffect } from "react";
import { Problem } from "#components/shell/problem.tsx";
import { Button } from "#components/ui/button.tsx";

const POLL_MS = 1000;

export default function ErrorPage({ reset }: { reset: () => void }): ReactNode {
  const router = useRouter();
  // A restart can cut off a page that is being refreshed. Only an outage leads to a retry, so other errors cannot loop.
  useEffect(() => {
    let wasDown = false;
    const timer = setInterval(async () => {
      const isUp = (await fetch("/healthz").catch(() => undefined))?.ok;
      if (isUp && wasDown)
        startTransition(() => {
          router.refresh();
          reset();
        });
      wasDown = !isUp;
    }, POLL_MS);
    return () => clearInterval(timer);
  }, [router, reset]);

  return (
    <Problem
      title="This page could not be shown"
      about="The server may be restarting. If it goes on, the server's log has the details."
    >
      <Button type="button" onClick={() => location.reload()}>
        Try again
      </Button>
    </Problem>
  );
}
