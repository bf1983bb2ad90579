"use client";

import { Circle, CircleCheck, CircleDot } from "lucide-react";
import type { ReactNode } from "react";
import { useProgress } from "./context.tsx";

const STYLES = {
  pending: [Circle, "text-muted", "text-muted"],
  doing: [CircleDot, "text-live", "font-medium"],
  done: [CircleCheck, "text-good", "text-muted"],
} as const;

export function Checklist(): ReactNode {
  const items = useProgress().checklist;
  if (items.length === 0) return null;
  return (
    <section aria-label="Plan" className="border-t pt-3 max-xl:mt-3 xl:pt-4">
      <h2 className="mb-2 flex gap-2 font-medium">
        Plan
        <span className="font-normal text-muted tabular-nums">{`${items.filter(({ status }) => status === "done").length} of ${items.length}`}</span>
      </h2>
      <ol className="space-y-1.5">
        {items.map(({ text, status }, index) => {
          const [Icon, colour, textClass] = STYLES[status];
          return (
            <li key={index} className={`wrap-anywhere flex gap-2 ${textClass}`}>
              <Icon role="img" aria-label={status} className={`mt-0.75 ${colour}`} />
              {text}
            </li>
          );
        })}
      </ol>
    </section>
  );
}
