import type { ReactNode } from "react";
import { formatDollars } from "#core/dollars.ts";
import type { ResultOf } from "#server/runtime.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";

type Budgets = ResultOf<"budgets.list">;
type Standing = Budgets["standings"][number];

const SHOWN = 8;
const BAR_COLOURS = { ok: "bg-ink/40", low: "bg-warn", spent: "bg-bad" };

const shareOf = ({ spentUsd, monthUsd }: Standing): number => Math.min(1, spentUsd / monthUsd);

function StandingList({ standings }: { standings: Standing[] }): ReactNode {
  return (
    <ul className="grid gap-x-8 gap-y-4 p-4 md:grid-cols-2">
      {standings.map((standing, index) => (
        <li key={index} className="min-w-0">
          <div className="mb-1.5 flex h-5 items-center gap-2">
            <span className="truncate">{standing.label}</span>
            {standing.state === "low" && <Badge tone="warn">running low</Badge>}
            {standing.state === "spent" && <Badge tone="bad">used up</Badge>}
            <span className="ml-auto whitespace-nowrap tabular-nums">
              {formatDollars(standing.leftUsd)}
              <span className="text-muted">{` left of ${formatDollars(standing.monthUsd)}`}</span>
            </span>
          </div>
          <div aria-hidden="true" className="h-1.5 overflow-hidden rounded-full bg-ink/7">
            <div style={{ width: `${shareOf(standing) * 100}%` }} className={`h-full ${BAR_COLOURS[standing.state]}`} />
          </div>
        </li>
      ))}
    </ul>
  );
}

/** Shows what is left of each budget: the deployment's first, and then those that are closest to running out. */
export function Standings({ standings, resetsOn }: Budgets): ReactNode {
  if (standings.length === 0) return null;
  const rank = (standing: Standing): number => (standing.budget === "deployment" ? 2 : shareOf(standing));
  const sorted = standings.toSorted((a, b) => rank(b) - rank(a));
  return (
    <Card role="group" aria-label="Budgets" className="mb-4">
      <div className="flex h-10 items-center gap-3 border-b px-4">
        <h2 className="grow font-medium">Budgets this month</h2>
        <span className="text-muted text-xs">{`They reset on ${resetsOn}`}</span>
      </div>
      <StandingList standings={sorted.slice(0, SHOWN)} />
      {sorted.length > SHOWN && (
        <details>
          <summary className="block px-4 pb-3 text-muted text-xs hover:text-ink">{`${sorted.length - SHOWN} more`}</summary>
          <StandingList standings={sorted.slice(SHOWN)} />
        </details>
      )}
    </Card>
  );
}
