import type { ReactNode } from "react";

/** Keeps a text of any length to a third of the window, so that it cannot cover the page. */
export function Scrolling({ className = "", children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div tabIndex={0} className={`max-h-[33dvh] overflow-y-auto ${className}`}>
      {children}
    </div>
  );
}
