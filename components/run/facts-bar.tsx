import Link from "next/link";
import type { ReactNode } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import type { Origin } from "#core/origin.ts";
import { repoLabel } from "#core/repo-label.ts";
import type { ResultOf } from "#server/runtime.ts";
import { AutoSelect } from "../form/auto-select.tsx";
import { ButtonsForm } from "../form/buttons.tsx";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { modelLabel, pullLabel } from "../ui/format.ts";
import { ExternalLink } from "../ui/markdown.tsx";
import { Elapsed, Time } from "../ui/time.tsx";
import { buildUrl } from "../ui/url.ts";
import { ChecksSummary } from "./evidence.tsx";
import { Cost, Tokens } from "./progress/spent.tsx";
import { StatusBadge } from "./status.tsx";

export type Overview = ResultOf<"dashboard.run">;

function Fact({ name, href, children }: { name: string; href?: string; children: ReactNode }): ReactNode {
  if (!children) return null;
  return (
    <div className="flex min-h-6 min-w-0 items-center gap-1.5 xl:min-h-7">
      <dt className="shrink-0 text-muted max-xl:text-xs xl:w-18">{name}</dt>
      <dd className="flex min-w-0 items-center tabular-nums">
        {href ? (
          <Link href={href} prefetch={false} className="link truncate py-0.5 xl:whitespace-normal xl:text-balance">
            {children}
          </Link>
        ) : (
          children
        )}
      </dd>
    </div>
  );
}

/** Returns the link to the setting that chose the run's harness. There is no page for another user's settings. */
function harnessSetting({ run, own }: Overview): string | undefined {
  if (run.harnessScope === "request") return undefined;
  if (run.harnessScope === "user") return own ? "/settings#harness" : undefined;
  return run.harnessScope === "channel" && run.channelId
    ? `/settings/channels/${encodeURIComponent(run.channelId)}#harness`
    : "/settings/deployment#harness";
}

function ModePicker({ run, modes }: Overview): ReactNode {
  return (
    <ButtonsForm action={runCommand} values={{ command: "runs.mode", id: run.id }}>
      <AutoSelect name="mode" aria-label="Mode" chosen={run.mode} className="h-6! border border-edge/80 bg-surface">
        {[...new Set([...modes, run.mode])].map((mode) => (
          <option key={mode}>{mode}</option>
        ))}
      </AutoSelect>
      <Button size="small" className="not-noscript:hidden">
        Set
      </Button>
    </ButtonsForm>
  );
}

const describeOrigin = (origin: Origin): string =>
  origin.kind === "trigger"
    ? `The ${origin.name} trigger`
    : `${origin.type === "pull" ? "Pull request" : "Issue"} #${origin.number}`;

const truncatedText = (text: string | null, className = ""): ReactNode =>
  text && (
    <span title={text} className={`truncate ${className}`}>
      {text}
    </span>
  );

/** Shows a run's details in a bar under the heading, or in a column beside the steps on a wide screen. */
export function FactsBar({ overview }: { overview: Overview }): ReactNode {
  const { run, canControl, pullRequests, delegates, origin } = overview;
  const runsOf = (query: Record<string, string | undefined>): string => buildUrl("/runs", query);
  const group = "max-xl:contents xl:py-3 xl:first:pt-0";
  return (
    <section aria-label="Facts" className="flex flex-wrap gap-x-4 xl:block xl:divide-y">
      <dl className={group}>
        <Fact name="Status">
          <StatusBadge status={run.status} />
        </Fact>
        <Fact name="Checks">{run.checks.length > 0 && <ChecksSummary evidence={run.evidence} />}</Fact>
        <Fact name="Agent">{truncatedText(run.agent)}</Fact>
        <Fact name="Harness" href={harnessSetting(overview)}>
          {!delegates && `${run.harness} harness (${run.harnessScope} scope)`}
        </Fact>
        <Fact name="Model">{!delegates && truncatedText(modelLabel(run.model))}</Fact>
        <Fact name="Effort">{!delegates && run.effort}</Fact>
        <Fact name="Mode">{canControl && !run.endedAt ? <ModePicker {...overview} /> : run.mode}</Fact>
        <Fact name="Kept">
          {run.kept.length > 0 && (
            <span title="A request named these, so later runs in this thread use them too.">{run.kept.join(", ")}</span>
          )}
        </Fact>
      </dl>
      <dl className={group}>
        <Fact name="Requester" href={runsOf({ person: run.requester })}>
          {run.requester}
        </Fact>
        <Fact name="Began at">{origin && truncatedText(describeOrigin(origin))}</Fact>
        <Fact name="Channel" href={runsOf({ channel: run.channelId ?? "" })}>
          {run.channel && `#${run.channel}`}
        </Fact>
        <Fact name="Repo" href={runsOf({ repo: run.repo ?? "" })}>
          {run.repo && repoLabel(run.repo)}
        </Fact>
        <Fact name="Branch">
          {run.branch && (
            <>
              {truncatedText(run.branch, "font-mono text-xs")}
              <CopyButton text={run.branch} label="Copy the branch's name" />
            </>
          )}
        </Fact>
        {pullRequests.map((pull) => (
          <Fact key={pull.url} name="Forge">
            <ExternalLink href={pull.url}>{pullLabel(pull)}</ExternalLink>
          </Fact>
        ))}
        <Fact name="Compared" href={`/compare/${overview.comparison}`}>
          {overview.comparison && "See the comparison"}
        </Fact>
        <Fact name="Part of" href={`/runs/${run.parent}`}>
          {run.parent}
        </Fact>
      </dl>
      <dl className={group}>
        <Fact name="Asked">
          <Time at={run.createdAt} />
        </Fact>
        <Fact name="Time">{run.startedAt && <Elapsed from={run.startedAt} to={run.endedAt} />}</Fact>
        <Fact name="Tokens">{!delegates && <Tokens />}</Fact>
        <Fact name="Cost">{!delegates && <Cost />}</Fact>
      </dl>
    </section>
  );
}
