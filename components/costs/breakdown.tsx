import type { ReactNode } from "react";
import type { Spend } from "#surfaces/dashboard/costs/report.ts";
import { Card } from "../ui/card.tsx";
import { formatNumber } from "../ui/format.ts";
import { describeSpend, formatSpend } from "./figures.ts";

const SHOWN = 8;

export function Breakdown({
  title,
  rows,
  label = (name) => name,
}: {
  title: string;
  rows: Spend[];
  label?: (name: string) => string;
}): ReactNode {
  const most = Math.max(...rows.map(({ usd }) => usd)) || 1;
  const list = (spends: Spend[]): ReactNode => (
    <ul className="space-y-1">
      {spends.map((spend) => (
        <li key={spend.name} title={describeSpend(spend)} className="flex h-7 items-center gap-3 pr-2">
          <span className="relative flex h-full min-w-0 grow items-center px-2">
            <span
              style={{ width: `${(spend.usd / most) * 100}%` }}
              className="absolute inset-y-0 left-0 rounded bg-ink/7"
            />
            <span className="truncate">{spend.name === null ? "No channel" : label(spend.name)}</span>
          </span>
          <span className="w-10 shrink-0 text-right text-muted tabular-nums">
            {formatNumber(spend.runs)}
            <span className="sr-only">{spend.runs === 1 ? " run" : " runs"}</span>
          </span>
          <span className="w-18 shrink-0 whitespace-nowrap text-right tabular-nums">{formatSpend(spend)}</span>
        </li>
      ))}
    </ul>
  );
  return (
    <Card role="group" aria-label={title} className="min-w-0">
      <div className="flex h-10 items-center gap-3 border-b px-4">
        <h2 className="grow font-medium">{title}</h2>
        <span aria-hidden="true" className="text-muted text-xs">
          Runs
        </span>
        <span aria-hidden="true" className="w-18 text-right text-muted text-xs">
          Cost
        </span>
      </div>
      <div className="p-2">
        {list(rows.slice(0, SHOWN))}
        {rows.length > SHOWN && (
          <details>
            <summary className="mt-1 block rounded px-2 py-1 text-muted text-xs hover:text-ink">{`${rows.length - SHOWN} more`}</summary>
            {list(rows.slice(SHOWN))}
          </details>
        )}
      </div>
    </Card>
  );
}
