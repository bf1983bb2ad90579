import type { ReactNode } from "react";
import { DEMO_MODEL } from "#core/words.ts";
import type { RunView } from "#runs/view.ts";
import { StatusBadge } from "./status.tsx";

export function FactsBar({ run }: { run: RunView }): ReactNode {
  const model = run.model === DEMO_MODEL ? "scripted demo model" : run.model;
  const facts = [
    run.agent,
    `${run.harness} harness (${run.harnessScope} scope)`,
    model,
    run.requester,
    run.repo,
    run.branch,
  ];
  return (
    <ul aria-label="Facts" className="flex flex-wrap gap-x-4 gap-y-1 text-muted">
      <li>
        <StatusBadge status={run.status} />
      </li>
      {[...new Set(facts)].map((fact) => fact && <li key={fact}>{fact}</li>)}
    </ul>
  );
}
