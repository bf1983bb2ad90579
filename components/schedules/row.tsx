import { Pause, Play, RotateCw, Trash2 } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { CommandButton } from "#components/form/command-button.tsx";
import { RowActions } from "#components/list/row-actions.tsx";
import { StatusBadge } from "#components/run/status.tsx";
import { Badge } from "#components/ui/badge.tsx";
import { plural } from "#components/ui/format.ts";
import { Notice } from "#components/ui/notice.tsx";
import { Time } from "#components/ui/time.tsx";
import { headline } from "#core/text.ts";
import type { ScheduleView } from "#features/schedules/view.ts";
import { describeCron } from "./describe-cron.ts";

export function ScheduleRow({ schedule }: { schedule: ScheduleView }): ReactNode {
  const { id, text, cron, timezone, owner, agent, repo, channel, paused, failures, error, nextAt, lastRun } = schedule;
  const button = (change: "run" | "pause" | "resume" | "remove", label: string, icon: ReactNode): ReactNode => (
    <CommandButton
      run={`schedules.${change}`}
      input={{ id }}
      confirm={change === "remove" ? "Remove this schedule?" : undefined}
      tone="quiet"
      size="icon"
      aria-label={label}
      title={label}
    >
      {icon}
    </CommandButton>
  );
  return (
    <li className="space-y-2.5 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-3 md:gap-x-6 gap-y-2">
        <div className="min-w-0 grow basis-full md:basis-0">
          <p className="wrap-anywhere line-clamp-2 font-medium">{text}</p>
          <p className="wrap-anywhere mt-0.5 text-muted text-xs">
            <span title={cron} className="text-ink">
              {describeCron(cron)}
            </span>
            {" · "}
            {[timezone, agent, repo, channel && `#${channel}`, `as ${owner}`].filter(Boolean).join(" · ")}
          </p>
        </div>
        <div className="text-muted text-xs md:w-40">
          {lastRun ? (
            <Link prefetch={false} href={`/runs/${lastRun.id}`} className="flex items-center gap-2 hover:text-ink">
              <StatusBadge status={lastRun.status} />
              <Time at={lastRun.createdAt} />
            </Link>
          ) : (
            "Not run yet"
          )}
        </div>
        <div className="text-muted text-xs md:w-24">
          {nextAt ? (
            <>
              Next <Time at={nextAt} />
            </>
          ) : (
            <Badge tone={failures > 0 ? "bad" : "neutral"}>Paused</Badge>
          )}
        </div>
        <div className="ml-auto flex max-w-80 items-start md:min-w-21">
          {schedule.mayChange && (
            <RowActions className="flex items-start">
              {button("run", "Run now", <RotateCw />)}
              {paused ? button("resume", "Resume", <Play />) : button("pause", "Pause", <Pause />)}
              {button("remove", "Remove", <Trash2 />)}
            </RowActions>
          )}
        </div>
      </div>
      {error && <Notice tone="warn">{`${plural(failures, "failure")} in a row. ${headline(error, 300)}`}</Notice>}
    </li>
  );
}
