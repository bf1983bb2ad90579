import { CornerDownRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { repoLabel } from "#core/repo-label.ts";
import { headline } from "#core/text.ts";
import type { RunView } from "#engine/runs/view.ts";
import { StatusIcon } from "../run/status.tsx";
import { usageLabels } from "../run/usage.ts";
import { Avatar } from "../ui/avatar.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Elapsed, Time } from "../ui/time.tsx";

function RunRow({ run }: { run: RunView }): ReactNode {
  const { model, cost } = usageLabels(run);
  const about = [run.agent, run.repo && repoLabel(run.repo), run.channel && `#${run.channel}`, model];
  return (
    <Link
      href={`/runs/${run.id}`}
      prefetch={false}
      className="flex items-center gap-3 px-3.5 py-2 -outline-offset-2 hover:bg-sunken md:gap-4"
    >
      <span className="mt-0.75 self-start md:-mr-1">
        <StatusIcon status={run.status} labelled />
      </span>
      <span className="min-w-0 grow">
        <span className="flex items-center gap-2">
          {run.parent && (
            <CornerDownRight role="img" aria-label="Part of another run" className="-mr-1 size-3 text-muted" />
          )}
          <span className="truncate font-medium">{headline(run.request, 140)}</span>
          {run.status === "waiting" && (
            <Badge tone="warn" className="max-sm:hidden">
              needs an answer
            </Badge>
          )}
        </span>
        <span className="block truncate text-muted text-xs/5">
          <span className="sm:hidden">{`${run.harness} · `}</span>
          {about.filter(Boolean).join(" · ")}
        </span>
      </span>
      <span className="w-18 shrink-0 max-sm:hidden">
        <Badge title={`${run.harnessScope} scope`}>{run.harness}</Badge>
      </span>
      <span className="flex w-28 shrink-0 items-center gap-2 max-md:hidden">
        <Avatar name={run.requester} />
        <span className="truncate text-muted">{run.requester}</span>
      </span>
      <span className="w-14 shrink-0 text-right text-muted max-sm:hidden">
        {run.startedAt && <Elapsed from={run.startedAt} to={run.endedAt} />}
      </span>
      <span className="w-15 shrink-0 text-right text-muted tabular-nums max-md:hidden">{cost}</span>
      <Time
        at={run.createdAt}
        className="w-14 shrink-0 whitespace-nowrap text-right text-muted max-sm:text-xs sm:w-16"
      />
    </Link>
  );
}

export function RunList({ runs }: { runs: RunView[] }): ReactNode {
  return (
    <Card className="overflow-clip">
      <ul aria-label="Runs" className="divide-y">
        {runs.map((run) => (
          <li key={run.id}>
            <RunRow run={run} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
