"use client";

import { ArrowDown } from "lucide-react";
import { type ReactNode, useSyncExternalStore } from "react";
import { Button } from "../ui/button.tsx";
import { isNearEnd, scrollToEnd } from "./steps/use-page-effects.ts";

function onMove(notify: () => void): () => void {
  const observer = new ResizeObserver(notify);
  observer.observe(document.body);
  addEventListener("scroll", notify);
  return () => {
    observer.disconnect();
    removeEventListener("scroll", notify);
  };
}

/** A button that scrolls to the newest steps, shown while they are out of view. */
export function JumpToEnd({ waiting }: { waiting: boolean }): ReactNode {
  if (useSyncExternalStore(onMove, isNearEnd, () => true)) return null;
  return (
    <Button
      type="button"
      size="small"
      onClick={scrollToEnd}
      className={`absolute bottom-full left-1/2 mb-3 -translate-x-1/2 rounded-full! px-3! shadow-float ${waiting ? "text-warn" : ""}`}
    >
      <ArrowDown />
      {waiting ? "Waiting for a person" : "Latest"}
    </Button>
  );
}
