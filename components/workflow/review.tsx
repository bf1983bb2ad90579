import type { ReactNode } from "react";
import { Badge } from "#components/ui/badge.tsx";
import { Card } from "#components/ui/card.tsx";
import { DiffView } from "#components/ui/diff.tsx";
import { plural } from "#components/ui/format.ts";
import { Markdown } from "#components/ui/markdown.tsx";
import type { WorkflowView } from "#surfaces/dashboard/run/workflow.ts";
import { FindingRow, VerdictBadge } from "./verdict.tsx";

const Ref = ({ children }: { children: string }): ReactNode => <span className="font-mono text-ink">{children}</span>;

export function Review({
  review,
  isLive,
}: {
  review: NonNullable<WorkflowView["review"]>;
  isLive: boolean;
}): ReactNode {
  const { branch, head, change, verdict } = review;
  const notes = (verdict?.findings ?? []).map((finding) => ({ ...finding, content: <FindingRow finding={finding} /> }));
  const hidden = change ? change.fileCount - (change.diff.match(/^diff --git /gm)?.length ?? 0) : 0;
  return (
    <section aria-label="Review" className="space-y-3">
      <Card className="space-y-2 px-4 py-3">
        <div className="flex flex-wrap items-center gap-2.5">
          <h2 className="font-semibold">Review</h2>
          {verdict ? (
            <VerdictBadge approved={verdict.approved} />
          ) : (
            <Badge tone={isLive ? "live" : "neutral"}>{isLive ? "In progress" : "No verdict"}</Badge>
          )}
          {notes.length > 0 && <span className="ml-auto text-muted text-xs">{plural(notes.length, "finding")}</span>}
        </div>
        {verdict && <Markdown text={verdict.summary} />}
        <p className="wrap-anywhere text-muted text-xs">
          <Ref>{branch}</Ref> at <Ref>{head.slice(0, 7)}</Ref>
          {change ? (
            <>
              , {plural(change.fileCount, "file")} changed since it left <Ref>{change.baseBranch}</Ref> at{" "}
              <Ref>{change.mergeBase.slice(0, 7)}</Ref>
            </>
          ) : (
            ", as it stands"
          )}
        </p>
      </Card>
      {(change?.diff || notes.length > 0) && <DiffView diff={change?.diff ?? ""} notes={notes} />}
      {hidden > 0 && <p className="text-muted text-xs">{`Left out here for size: ${plural(hidden, "file")}.`}</p>}
    </section>
  );
}
