import Link from "next/link";
import type { ReactNode } from "react";
import { formatCost } from "#core/cost.ts";
import type { TrialResult } from "#features/compare/results.ts";
import { Result } from "../run/result.tsx";
import { StatusBadge } from "../run/status.tsx";
import { Badge } from "../ui/badge.tsx";
import { DiffView } from "../ui/diff.tsx";
import { formatDuration, plural } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Scrolling } from "../ui/scrolling.tsx";

/** A comparison can have eighty runs, so a longer diff is shown only on the run's own page. */
const MAX_DIFF_CHARACTERS = 30_000;

export function Trial({ trial, number, diff }: { trial: TrialResult; number: number; diff: string }): ReactNode {
  const { run, passed, seconds, steps, refusals } = trial;
  const figures = [
    seconds !== null && formatDuration(seconds * 1000),
    plural(steps, "step"),
    plural(refusals, "refusal"),
    formatCost(trial),
  ];
  return (
    <article className="space-y-2 border-t pt-3">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <Link
          href={`/runs/${run.id}`}
          prefetch={false}
          className="font-medium underline decoration-line underline-offset-4"
        >
          {`Run ${number}`}
        </Link>
        <StatusBadge status={run.status} />
        {passed !== null && <Badge tone={passed ? "good" : "bad"}>{passed ? "check passed" : "check failed"}</Badge>}
        <span className="text-muted tabular-nums sm:ml-auto">{figures.filter(Boolean).join(" · ")}</span>
      </div>
      {run.error && <p className="wrap-anywhere text-bad">{run.error}</p>}
      {/* A run that changed nothing, such as an explanation or a review, is compared by its reply. */}
      {!diff && run.reply && (
        <Scrolling className="rounded-lg border bg-surface px-3 py-2">
          <Markdown text={run.reply} />
        </Scrolling>
      )}
      <Result deliveries={run.deliveries} evidence={run.evidence} warnings={run.warnings} />
      {diff.length > MAX_DIFF_CHARACTERS ? (
        <p className="text-muted">The diff is long. The run's page has it.</p>
      ) : diff ? (
        <DiffView diff={diff} />
      ) : (
        <p className="text-muted">{run.endedAt ? "No changes." : "No changes yet."}</p>
      )}
    </article>
  );
}
