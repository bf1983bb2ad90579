import { GitMerge, GitPullRequest, GitPullRequestClosed, GitPullRequestDraft } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { CommandButton } from "#components/form/command-button.tsx";
import { Badge, type Tone } from "#components/ui/badge.tsx";
import { plural } from "#components/ui/format.ts";
import { Notice } from "#components/ui/notice.tsx";
import { Time } from "#components/ui/time.tsx";
import { formatCost } from "#core/cost.ts";
import { headline } from "#core/text.ts";
import type { PullView } from "#features/pulls/commands.ts";

const STATES = {
  open: ["Open", "live", GitPullRequest],
  draft: ["Draft", "neutral", GitPullRequestDraft],
  merged: ["Merged", "good", GitMerge],
  closed: ["Closed", "neutral", GitPullRequestClosed],
} as const;

const CHECKS: Record<PullView["checks"], [string, Tone]> = {
  none: ["No CI", "neutral"],
  running: ["Checks running", "neutral"],
  passed: ["Checks passed", "good"],
  failed: ["Checks failed", "bad"],
  unknown: ["Checks undecided", "warn"],
};

export function PullRow({ pull }: { pull: PullView }): ReactNode {
  const { repo, number, following, problem } = pull;
  const isOpen = pull.state === "open";
  const [state, tone, Icon] = STATES[isOpen && pull.draft ? "draft" : pull.state];
  const [checks, checksTone] = CHECKS[pull.checks];
  return (
    <li className="space-y-2.5 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2 md:gap-x-5">
        <div className="min-w-0 grow basis-full md:basis-0">
          <a href={pull.url} rel="noreferrer" className="wrap-anywhere line-clamp-2 font-medium hover:underline">
            {pull.title}
          </a>
          <p className="wrap-anywhere mt-0.5 text-muted text-xs">
            {`${repo} #${number} · ${pull.requester} · `}
            <Time at={pull.endedAt ?? pull.createdAt} />
            {" · "}
            <Link prefetch={false} href={`/runs?thread=${pull.thread}`} className="underline hover:text-ink">
              Runs
            </Link>
          </p>
        </div>
        <div className="flex flex-wrap gap-1.5">
          {isOpen && pull.conflict && <Badge tone="bad">Conflict</Badge>}
          {isOpen && <Badge tone={checksTone}>{checks}</Badge>}
          <Badge tone={tone}>
            <Icon />
            {state}
          </Badge>
        </div>
        <span className="text-muted text-xs tabular-nums md:w-16 md:text-right">
          {pull.rounds > 0 && plural(pull.rounds, "round")}
        </span>
        <span className="tabular-nums md:w-16 md:text-right">{formatCost(pull)}</span>
        <div className="ml-auto flex justify-end md:w-28">
          {pull.maySwitch ? (
            <CommandButton run={following ? "pulls.unfollow" : "pulls.follow"} input={{ repo, number: String(number) }}>
              {following ? "Stop following" : "Follow"}
            </CommandButton>
          ) : (
            isOpen && !following && <span className="text-muted text-xs">Not followed</span>
          )}
        </div>
      </div>
      {isOpen && problem && <Notice tone="warn">{`This may be out of date. ${headline(problem, 300)}`}</Notice>}
    </li>
  );
}
