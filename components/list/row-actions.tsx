"use client";

import { createContext, type ReactNode, use } from "react";
import { Badge, type Tone } from "../ui/badge.tsx";

export interface RowOutcome {
  text: string;
  tone?: Tone;
}

interface RowState {
  /** Set once the row has been removed from its list. */
  outcome?: RowOutcome;
  /** Records what the user did to the row, to be shown once the row is removed. */
  report?(outcome: RowOutcome): void;
}

export const RowContext = createContext<RowState>({});

interface Props {
  align?: "start" | "end";
  className?: string;
  children: ReactNode;
}

/** A row's buttons. After the row is removed, its outcome is shown in their place without changing the layout. */
export function RowActions({ align = "end", className = "", children }: Props): ReactNode {
  const { outcome, report } = use(RowContext);
  return (
    <div className="relative">
      {/* An error stays, so that someone whose answer came too late is told that it did not count. */}
      <div className={`${className} ${outcome ? "invisible **:[[role=alert]]:visible" : ""}`}>
        <RowContext value={{ report }}>{children}</RowContext>
      </div>
      {outcome && (
        <span
          role="status"
          data-outcome
          className={`absolute top-1 flex bg-surface ${align === "end" ? "right-0" : "left-0 max-w-full"}`}
        >
          <Badge tone={outcome.tone} className="max-w-full">
            <span className="truncate">{outcome.text}</span>
          </Badge>
        </span>
      )}
    </div>
  );
}
