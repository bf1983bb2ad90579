import type { ReactNode } from "react";
import { formatCost } from "#core/cost.ts";
import type { Spend } from "#surfaces/dashboard/costs/report.ts";
import { formatCompact, formatNumber } from "../ui/format.ts";
import { costPerRun, formatSpend } from "./figures.ts";

export function Totals({ total }: { total: Spend }): ReactNode {
  const figures = {
    Cost: formatSpend(total),
    Runs: formatNumber(total.runs),
    "Cost per run": formatCost(costPerRun(total)),
    Tokens: formatCompact(total.tokens),
  };
  return (
    <dl className="grid grid-cols-2 gap-px overflow-clip rounded-t-lg border-b bg-line sm:grid-cols-4">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name} className="bg-surface px-4 py-3.5">
          <dt className="text-muted">{name}</dt>
          <dd className="mt-0.5 font-semibold text-2xl tabular-nums tracking-tight">{value}</dd>
        </div>
      ))}
    </dl>
  );
}
