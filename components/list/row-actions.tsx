"use client";

import { createContext, type ReactNode, use } from "react";
import { Badge, type Tone } from "../ui/badge.tsx";

export interface RowOutcome {
  text: string;
  tone?: Tone;
}

interface RowState {
  /** Set once the row has left its list. */
  outcome?: RowOutcome;
  /** Says what the person did to the row, for when it leaves. */
  report?(outcome: RowOutcome): void;
}

export const RowContext = createContext<RowState>({});

interface Props {
  align?: "start" | "end";
  className?: string;
  children: ReactNode;
}

/** A row's buttons. Once the row has left its list they keep their space, and its outcome shows there. */
export function RowActions({ align = "end", className = "", children }: Props): ReactNode {
  const { outcome, report } = use(RowContext);
  return (
    <div className="relative">
      <div className={`${className} ${outcome ? "invisible" : ""}`}>
        <RowContext value={{ report }}>{children}</RowContext>
      </div>
      {outcome && (
        <span
          role="status"
          data-outcome
          className={`absolute top-1 flex bg-surface ${align === "end" ? "right-0" : "left-0"}`}
        >
          <Badge tone={outcome.tone}>{outcome.text}</Badge>
        </span>
      )}
    </div>
  );
}
