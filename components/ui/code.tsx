import type { ReactNode } from "react";

export function Code({ children }: { children: ReactNode }): ReactNode {
  return <code className="wrap-anywhere rounded bg-ink/6 px-1 py-px font-mono text-[0.9em] text-ink">{children}</code>;
}
