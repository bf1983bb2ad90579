"use client";

import type { ReactNode } from "react";
import type { Lane, Span } from "#surfaces/dashboard/run/timeline.ts";
import { Card } from "../../ui/card.tsx";
import { formatDuration, plural } from "../../ui/format.ts";
import { buildUrl } from "../../ui/url.ts";
import { useProgress } from "./context.tsx";

const LANES: [Lane, string, string][] = [
  ["queue", "Queue", "bg-edge"],
  ["setup", "Set-up", "bg-edge"],
  ["model", "Model", "bg-ink/75"],
  ["tools", "Tools", "bg-ink/40"],
  ["waiting", "Waiting", "bg-warn/70"],
];

/** Returns the total time covered by the spans, counting overlaps once. */
function timeIn(spans: Span[]): number {
  let [total, reached] = [0, Number.NEGATIVE_INFINITY];
  for (const { start, end, ms } of spans.toSorted((a, b) => a.start - b.start)) {
    total += Math.max(0, Math.min(ms, end - Math.max(start, reached)));
    reached = Math.max(reached, end);
  }
  return total;
}

export function Timeline({ run }: { run: string }): ReactNode {
  const { ms, spans } = useProgress().timeline;
  const share = (part: number): string => `${(Math.min(1, Math.max(0, part / ms)) * 100).toFixed(2)}%`;
  return (
    <Card
      role="group"
      aria-label="Timeline"
      className="grid grid-cols-[auto_1fr_auto] items-center gap-x-4 gap-y-1 px-3.5 py-2.5 text-xs"
    >
      {LANES.map(([lane, name, colour]) => {
        const laneSpans = spans.filter((span) => span.lane === lane);
        if (laneSpans.length === 0 && lane === "waiting") return null;
        return (
          <div key={lane} className="contents">
            <span className="text-muted">{name}</span>
            {/* These links are a shortcut for mouse users. The step list below has the same information. */}
            <div aria-hidden="true" className="relative h-2 rounded-xs bg-ink/4">
              {laneSpans.map((span) => (
                // biome-ignore lint/a11y/useAnchorContent: hidden from assistive technology, with its row
                <a
                  key={`${span.seq}`}
                  href={buildUrl(`/runs/${run}`, { step: span.seq })}
                  tabIndex={-1}
                  title={`${span.count > 1 ? `${plural(span.count, "call")}, ` : ""}${formatDuration(span.ms)}`}
                  style={{
                    left: `min(${share(span.start)}, 100% - 2px)`,
                    width: `calc(${share(span.end - span.start)} - 1px)`,
                  }}
                  className={`absolute inset-y-0 min-w-0.5 rounded-xs hover:bg-live ${span.failed ? "bg-bad/80" : colour}`}
                />
              ))}
            </div>
            <span className="text-right text-muted tabular-nums">{formatDuration(timeIn(laneSpans))}</span>
          </div>
        );
      })}
    </Card>
  );
}
