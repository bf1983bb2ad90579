import type { ReactNode } from "react";
import type { Comparison, TrialResult } from "#compare/results.ts";
import { formatDuration, formatUsd } from "../ui/format.ts";
import { Table, Td, Th } from "../ui/table.tsx";

interface Measure {
  title: string;
  of(trial: TrialResult): number | null;
  format(mean: number): string;
}

const tenths = (mean: number): string => String(Math.round(mean * 10) / 10);

const MEASURES: Measure[] = [
  { title: "Time", of: ({ seconds }) => seconds, format: (seconds) => formatDuration(seconds * 1000) },
  { title: "Steps", of: ({ steps }) => steps, format: tenths },
  { title: "Refusals", of: ({ refusals }) => refusals, format: tenths },
  { title: "Cost", of: ({ costUsd }) => costUsd, format: formatUsd },
];

function meanOf(ended: TrialResult[], { of, format }: Measure): string {
  if (ended.length === 0) return "–";
  const values = ended.map(of).filter((value) => value !== null);
  return values.length < ended.length ? "unknown" : format(values.reduce((sum, value) => sum + value) / values.length);
}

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
                {meanOf(ended, measure)}
              </Td>
            ))}
          </tr>
        );
      })}
    </Table>
  );
}
