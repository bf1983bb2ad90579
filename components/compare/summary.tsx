import type { ReactNode } from "react";
import { divideCost, formatCost, sumCosts } from "#core/cost.ts";
import type { Comparison, TrialResult } from "#features/compare/results.ts";
import { formatDuration } from "../ui/format.ts";
import { Table, Td, Th } from "../ui/table.tsx";

type Mean = (ended: TrialResult[]) => string;

const tenths = (mean: number): string => String(Math.round(mean * 10) / 10);

function meanOf(field: "seconds" | "steps" | "refusals", format: (mean: number) => string): Mean {
  return (ended) => {
    const values = ended.map((trial) => trial[field]).filter((value) => value !== null);
    return values.length < ended.length
      ? "unknown"
      : format(values.reduce((sum, value) => sum + value) / values.length);
  };
}

const MEASURES: { title: string; mean: Mean }[] = [
  { title: "Time", mean: meanOf("seconds", (seconds) => formatDuration(seconds * 1000)) },
  { title: "Steps", mean: meanOf("steps", tenths) },
  { title: "Refusals", mean: meanOf("refusals", tenths) },
  { title: "Cost", mean: (ended) => formatCost(divideCost(sumCosts(ended), ended.length)) },
];

export function Summary({ comparison: { cells, check } }: { comparison: Comparison }): ReactNode {
  const head = (
    <>
      <Th>Cell</Th>
      {[check ? "Check passed" : "Succeeded", ...MEASURES.map(({ title }) => title)].map((title) => (
        <Th key={title} numeric>
          {title}
        </Th>
      ))}
    </>
  );
  return (
    <Table label="Results by cell" head={head}>
      {cells.map(({ id, trials }) => {
        const ended = trials.filter(({ run }) => run.endedAt);
        const good = ended.filter(({ passed, run }) => passed ?? run.status === "succeeded").length;
        const tone =
          ended.length === 0
            ? "text-muted"
            : good === ended.length
              ? "text-good"
              : good === 0
                ? "text-bad"
                : "text-warn";
        return (
          <tr key={id}>
            <Td className="whitespace-nowrap font-medium font-mono">{id}</Td>
            <Td numeric className={`font-medium ${tone}`}>{`${good} of ${ended.length}`}</Td>
            {MEASURES.map((measure) => (
              <Td key={measure.title} numeric>
                {ended.length > 0 ? measure.mean(ended) : "–"}
              </Td>
            ))}
          </tr>
        );
      })}
    </Table>
  );
}
