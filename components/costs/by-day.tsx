import type { ReactNode } from "react";
import { formatUsd } from "#core/cost.ts";
import type { Spend } from "#surfaces/dashboard/costs/report.ts";
import { describeSpend, roundUp } from "./figures.ts";

const day = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
const dayOf = (spend: Spend | undefined): string => day.format(new Date(spend?.name ?? 0));

export function ByDay({ days }: { days: Spend[] }): ReactNode {
  const top = roundUp(Math.max(...days.map(({ usd }) => usd)));
  return (
    <figure
      aria-label="Cost by day"
      className="grid grid-cols-[auto_1fr] gap-x-3 gap-y-2.5 px-4 pt-7 pb-3 text-[11px]/4 text-muted tabular-nums"
    >
      <div aria-hidden="true" className="-my-2 flex flex-col justify-between text-right">
        {[top, top / 2, 0].map((tick) => (
          <span key={tick}>{formatUsd(tick)}</span>
        ))}
      </div>
      <ol className="relative flex h-44 border-y border-b-edge [border-top-style:dashed] before:absolute before:inset-x-0 before:top-1/2 before:border-line before:border-t before:border-dashed">
        {days.map((spend, index) => (
          <li
            key={spend.name}
            className="group relative flex min-w-0 flex-1 flex-col items-center justify-end hover:bg-ink/4"
          >
            {spend.floors > 0 && <span className="absolute top-full mt-0.5 size-1 rounded-full bg-warn" />}
            {Boolean(spend.usd) && (
              <span
                style={{ height: `${(spend.usd / top) * 100}%` }}
                className="min-h-0.5 w-2/3 max-w-12 rounded-t-xs bg-ink/70 group-hover:bg-ink"
              />
            )}
            <span
              className={`pointer-events-none top-1 z-10 not-group-hover:sr-only whitespace-nowrap rounded-md border bg-surface text-ink text-xs shadow-float group-hover:absolute group-hover:px-2 group-hover:py-1 ${index < days.length / 2 ? "left-full" : "right-full"}`}
            >
              {`${dayOf(spend)}: ${describeSpend(spend)}`}
            </span>
          </li>
        ))}
      </ol>
      <div aria-hidden="true" className="col-start-2 flex justify-between">
        {[0, Math.floor(days.length / 2), days.length - 1].map((index, place) => (
          <span key={place}>{dayOf(days[index])}</span>
        ))}
      </div>
    </figure>
  );
}
