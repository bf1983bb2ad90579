import { Fragment, type ReactNode } from "react";
import { formatCost } from "#core/cost.ts";
import type { Outcome, Outcomes } from "#features/pulls/outcomes.ts";
import { formatDuration, formatNumber, modelLabel } from "../ui/format.ts";
import { Table, Td, Th } from "../ui/table.tsx";
import { formatShare } from "./figures.ts";

const DAY_MS = 86_400_000;
const SHOWN = 8;

const GROUPS = { person: "By person", repo: "By repo", model: "By model", harness: "By harness" } as const;

const formatWait = (ms: number): string => (ms < 2 * DAY_MS ? formatDuration(ms) : `${(ms / DAY_MS).toFixed(1)} days`);

const MEASURES: [name: string, about: string, text: (outcome: Outcome) => string][] = [
  ["Opened", "Opened in this period", ({ opened }) => formatNumber(opened)],
  ["Merged", "Of those that were opened", ({ merged }) => formatNumber(merged)],
  ["Merge rate", "Of those that were merged or closed", ({ mergeRate }) => formatShare(mergeRate)],
  ["Time to merge", "The median, from opening", ({ medianMsToMerge: ms }) => (ms === null ? "–" : formatWait(ms))],
  [
    "Cost per merge",
    "Includes what the closed ones cost",
    ({ costPerMerge }) => (costPerMerge ? formatCost(costPerMerge) : "–"),
  ],
];

function Row({ name, outcome, className }: { name: string; outcome: Outcome; className: string }): ReactNode {
  return (
    <tr>
      <th scope="row" className={`max-w-60 truncate pl-4 ${className}`}>
        {name}
      </th>
      {MEASURES.map(([measure, , text]) => (
        <Td key={measure} numeric className="py-2!">
          {text(outcome)}
        </Td>
      ))}
    </tr>
  );
}

export function PullOutcomes({ outcomes }: { outcomes: Outcomes }): ReactNode {
  const head = [
    <Th key="title" className="h-10 text-ink! text-sm">
      Pull requests
    </Th>,
    ...MEASURES.map(([name, about]) => (
      <Th key={name} numeric title={about}>
        {name}
      </Th>
    )),
  ];
  return (
    <Table label="Pull requests" head={head}>
      <Row name="All" outcome={outcomes.total} className="font-medium" />
      {(Object.keys(GROUPS) as (keyof typeof GROUPS)[]).map((group) => (
        <Fragment key={group}>
          <tr className="bg-ink/2">
            <td colSpan={MEASURES.length + 1} className="px-4 py-1.5 font-medium text-muted text-xs">
              {GROUPS[group]}
              {outcomes[group].length > SHOWN && `, the first ${SHOWN} of ${outcomes[group].length}`}
            </td>
          </tr>
          {outcomes[group].slice(0, SHOWN).map((outcome) => {
            const name = outcome.name ?? "Unknown";
            return (
              <Row
                key={name}
                name={group === "model" ? modelLabel(name) : name}
                outcome={outcome}
                className="font-normal"
              />
            );
          })}
        </Fragment>
      ))}
    </Table>
  );
}
