"use client";

import { type ReactNode, useEffect } from "react";
import type { Evidence } from "#core/evidence.ts";
import { scheduleRefresh } from "../shell/schedule-refresh.ts";

const countFresh = (evidence: readonly Evidence[]): number => evidence.filter((each) => !each.supersededBy).length;

/**
 * Refreshes the page if a person has pushed since the run's evidence was written. The server must ask the repo's host
 * to find that out, which is too slow to do while the page renders.
 */
export function RecheckEvidence({ id, evidence = [] }: { id: string; evidence?: Evidence[] }): ReactNode {
  const fresh = countFresh(evidence);
  useEffect(() => {
    if (fresh === 0) return;
    fetch("/api/runs.get", { method: "POST", body: JSON.stringify({ id }) })
      .then((response) => response.json())
      .then((run: { evidence?: Evidence[] }) => run.evidence && countFresh(run.evidence) < fresh && scheduleRefresh())
      .catch(() => {});
  }, [id, fresh]);
  return null;
}
