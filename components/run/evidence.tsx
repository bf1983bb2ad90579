import { Check, ShieldAlert, ShieldCheck, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import {
  type CheckResult,
  checkOutcome,
  countsAgainstChange,
  type Evidence,
  shortCommit,
  staleNotice,
} from "#core/evidence.ts";
import { Badge } from "../ui/badge.tsx";

const MONO = "wrap-anywhere font-mono text-xs";

function CheckLine({ check }: { check: CheckResult }): ReactNode {
  const failed = check.failsOnBase ? <TriangleAlert className="text-warn" /> : <X className="text-bad" />;
  return (
    <li className="flex items-start gap-1.5">
      <span className="mt-0.5 shrink-0">{check.passed ? <Check className="text-good" /> : failed}</span>
      <span className="min-w-0">
        <span className={MONO}>{check.command}</span> <span className="ml-1 text-muted">{checkOutcome(check)}</span>
      </span>
    </li>
  );
}

function Listed({ label, children }: { label: string; children: ReactNode[] }): ReactNode {
  if (children.length === 0) return null;
  return (
    <li className="flex flex-wrap items-baseline gap-x-2.5">
      <span className="text-muted">{label}</span>
      {children}
    </li>
  );
}

const paths = (names: string[]): ReactNode[] =>
  names.map((name) => (
    <span key={name} className={MONO}>
      {name}
    </span>
  ));

/** Sums up a run's required checks in a few words. */
export function ChecksSummary({ evidence }: { evidence: Evidence[] }): ReactNode {
  const checks = evidence.flatMap((each) => each.checks);
  const passed = checks.filter((check) => check.passed).length;
  const isStale = evidence.some(({ supersededBy }) => supersededBy);
  const colour = checks.some(countsAgainstChange)
    ? "text-bad"
    : isStale || passed < checks.length
      ? "text-warn"
      : "text-good";
  return <span className={colour}>{`${passed} of ${checks.length} passed${isStale ? ", stale" : ""}`}</span>;
}

/** Shows what the server saw of a pushed commit. */
export function EvidenceCard({ evidence, namesRepo }: { evidence: Evidence; namesRepo: boolean }): ReactNode {
  const { repo, commit, checks, approved, supersededBy } = evidence;
  const hasFailed = checks.some(countsAgainstChange);
  const approvals = new Set(approved.map(({ call, by }) => `${call} (${by})`));
  return (
    <section aria-label="Evidence" className="rounded-lg border bg-surface">
      <h3 className="flex flex-wrap items-center gap-x-1.5 gap-y-1 border-b px-3 py-2 font-medium">
        {hasFailed ? <ShieldAlert className="text-bad" /> : <ShieldCheck className="text-muted" />}
        Evidence for <span className={MONO}>{shortCommit(commit)}</span>
        {namesRepo && <span className="wrap-anywhere">{`in ${repo}`}</span>}
        {supersededBy && <Badge tone="warn">{staleNotice(supersededBy)}</Badge>}
      </h3>
      <ul className="space-y-1 px-3 py-2">
        {checks.map((check) => (
          <CheckLine key={check.command} check={check} />
        ))}
        {checks.length === 0 && (
          <li className="text-muted">The repo has no required checks, so the server ran none.</li>
        )}
        <Listed label="Tests changed">{paths(evidence.changedTests)}</Listed>
        <Listed label="Tests deleted">{paths(evidence.deletedTests)}</Listed>
        <Listed label="Approved by a person">{paths([...approvals])}</Listed>
      </ul>
    </section>
  );
}
