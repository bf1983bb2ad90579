import type { ReactNode } from "react";
import { formatCost } from "#core/cost.ts";
import type { Spend } from "#surfaces/dashboard/costs/report.ts";
import { formatDuration, formatNumber } from "../ui/format.ts";
import { Table, Td, Th } from "../ui/table.tsx";
import { costPerRun, formatShare, formatSpend, successRate } from "./figures.ts";

const MEASURES: [name: string, value: (spend: Spend) => number | null, text: (spend: Spend) => string][] = [
  ["Runs", ({ runs }) => runs, ({ runs }) => formatNumber(runs)],
  ["Succeeded", successRate, (spend) => formatShare(successRate(spend))],
  ["Median time", ({ medianMs }) => medianMs, ({ medianMs }) => (medianMs === null ? "–" : formatDuration(medianMs))],
  [
    "Cost per run",
    (spend) => costPerRun(spend).costUsd,
    (spend) => (spend.runs > 0 ? formatCost(costPerRun(spend)) : "–"),
  ],
  ["Cost", ({ usd }) => usd, formatSpend],
];

export function Harnesses({ harnesses }: { harnesses: Spend[] }): ReactNode {
  const head = [
    <Th key="title" className="h-10 text-ink! text-sm">
      By harness
    </Th>,
    ...harnesses.map(({ name }) => (
      <Th key={name} className="w-2/5">
        {name}
      </Th>
    )),
  ];
  return (
    <Table label="By harness" head={head}>
      {MEASURES.map(([name, value, text]) => {
        const most = Math.max(...harnesses.map((spend) => value(spend) ?? 0)) || 1;
        return (
          <tr key={name}>
            <th scope="row" className="whitespace-nowrap pl-4 font-normal text-muted">
              {name}
            </th>
            {harnesses.map((spend) => (
              <Td key={spend.name} className="py-2!">
                <span className="flex items-center gap-3">
                  <span className="w-16 shrink-0 whitespace-nowrap tabular-nums">{text(spend)}</span>
                  <span className="h-1.5 grow rounded-full bg-ink/5 max-sm:hidden">
                    <span
                      style={{ width: `${((value(spend) ?? 0) / most) * 100}%` }}
                      className="block h-full rounded-full bg-ink/45"
                    />
                  </span>
                </span>
              </Td>
            ))}
          </tr>
        );
      })}
    </Table>
  );
}
