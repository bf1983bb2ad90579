import Link from "next/link";
import type { ReactNode } from "react";
import { StatusBadge } from "#components/run/status.tsx";
import { Card } from "#components/ui/card.tsx";
import { Elapsed } from "#components/ui/time.tsx";
import { formatCost, sumCosts } from "#core/cost.ts";
import { headline } from "#core/text.ts";
import type { ChildView } from "#surfaces/dashboard/run/workflow.ts";
import { FindingRow, VerdictBadge } from "./verdict.tsx";

function Child({ child: { run, verdict }, about }: { child: ChildView; about: string }): ReactNode {
  return (
    <div className="relative space-y-2 px-4 py-2.5 hover:bg-sunken">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <Link prefetch={false} href={`/runs/${run.id}`} className="font-medium after:absolute after:inset-0">
          {run.agent} <span className="font-normal text-muted">on {run.harness}</span>
        </Link>
        <span className="min-w-0 grow truncate text-muted max-sm:order-last max-sm:w-full sm:w-0">
          {headline(about, 200)}
        </span>
        <span className="ml-auto flex items-center gap-3 text-xs">
          {verdict && run.status === "succeeded" ? (
            <VerdictBadge approved={verdict.approved} />
          ) : (
            <StatusBadge status={run.status} />
          )}
          <span className="min-w-10 text-right text-muted tabular-nums">
            {run.startedAt && <Elapsed from={run.startedAt} to={run.endedAt} />}
          </span>
        </span>
      </div>
      {verdict?.findings.map((finding, index) => (
        <FindingRow key={index} finding={finding} brief />
      ))}
    </div>
  );
}

/** Groups child runs into rounds. A round is a coding run and the review that follows it. */
function roundsOf(runs: ChildView[]): ChildView[][] {
  const rounds: ChildView[][] = [];
  for (const child of runs) {
    if (child.head) rounds.at(-1)?.push(child);
    else rounds.push([child]);
  }
  return rounds;
}

export function Children({ runs, inRounds }: { runs: ChildView[]; inRounds: boolean }): ReactNode {
  const title = inRounds ? "Rounds" : "Child runs";
  const total = sumCosts(runs.map(({ run }) => run.usage));
  return (
    <Card role="region" aria-label={title} className="divide-y overflow-clip">
      <div className="flex h-10 items-center justify-between px-4">
        <h2 className="font-semibold">{title}</h2>
        <span className="text-muted text-xs tabular-nums">Cost {formatCost(total)}</span>
      </div>
      {inRounds
        ? roundsOf(runs).map((round, index) => (
            <div key={round[0]?.run.id} className="sm:flex">
              <h3 className="shrink-0 px-4 pt-3 font-medium text-muted text-xs sm:w-18 sm:pr-0">{`Round ${index + 1}`}</h3>
              <div className="min-w-0 grow">
                {round.map((child) => {
                  const { error, reply } = child.run;
                  return (
                    <Child key={child.run.id} child={child} about={error ?? child.verdict?.summary ?? reply ?? ""} />
                  );
                })}
              </div>
            </div>
          ))
        : runs.map((child) => <Child key={child.run.id} child={child} about={child.run.request} />)}
    </Card>
  );
}
