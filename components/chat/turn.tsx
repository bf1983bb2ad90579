import { ArrowUpRight } from "lucide-react";
import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { planOf, questionOf } from "#core/waiting.ts";
import type { Turn } from "#surfaces/dashboard/chat/thread.ts";
import { Attachments } from "../run/attachments.tsx";
import { RecheckEvidence } from "../run/recheck-evidence.tsx";
import { Result } from "../run/result.tsx";
import { ShownList } from "../run/shown.tsx";
import { StatusIcon } from "../run/status.tsx";
import { Steps } from "../run/steps/steps.tsx";
import { StopButtons } from "../run/stop-buttons.tsx";
import { usageLabels } from "../run/usage.ts";
import { Message } from "../ui/code.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice } from "../ui/notice.tsx";
import { Scrolling } from "../ui/scrolling.tsx";
import { Elapsed, Time } from "../ui/time.tsx";
import { Reply } from "./reply.tsx";

function UserMessage({
  author,
  at,
  unseen,
  children,
}: {
  author?: string;
  at: string;
  unseen?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="ml-auto flex max-w-[85%] flex-col items-end gap-1">
      <div className="wrap-anywhere whitespace-pre-wrap rounded-2xl rounded-br-md bg-ink/6 px-3.5 py-2 text-base">
        {children}
      </div>
      <p className="text-muted text-xs">
        {author && `${author} · `}
        <Time at={at} />
        {unseen && " · not delivered to this run"}
      </p>
    </div>
  );
}

/** Shows a live run's steps, including the messages that steer it, or an ended run's reply. */
async function RunTurn({
  run,
  messages,
  answers,
  lastWords,
  canControl,
  isSecondPerson,
}: Extract<Turn, { run: unknown }>): Promise<ReactNode> {
  const { id, thread, status, startedAt, endedAt, reply, error } = run;
  const { model, cost } = usageLabels(run);
  const about = model ? `${run.agent} on ${run.harness} · ${model}${endedAt ? ` · ${cost}` : ""}` : run.agent;
  const page = endedAt ? undefined : await call("dashboard.steps", { id });
  return (
    <>
      {(page ? messages.slice(0, 1) : messages)
        .filter(({ repeated }) => !repeated)
        .map(({ seq, author, at, text, attachments, unseen }) => (
          <UserMessage key={seq} author={author} at={at} unseen={unseen}>
            {text}
            <Attachments run={id} images={attachments} />
          </UserMessage>
        ))}
      {page && (
        <div>
          <Steps
            run={{ id, thread, status, endedAt }}
            canControl={canControl}
            isSecondPerson={isSecondPerson}
            page={page}
          />
        </div>
      )}
      {!page &&
        answers.map(({ id, kind, input, decidedBy, decidedAt, note }) => (
          <Fragment key={id}>
            <Markdown text={kind === "plan" ? planOf(input) : questionOf(input).question} />
            <UserMessage author={decidedBy ?? undefined} at={decidedAt}>
              {note}
            </UserMessage>
          </Fragment>
        ))}
      {reply && <Markdown text={reply} />}
      {status === "stopped" && !reply && (
        <>
          {lastWords && <Markdown text={lastWords} />}
          <p className="text-muted">This run was stopped before it replied.</p>
        </>
      )}
      {error && (
        <Notice tone="bad">
          <Message text={error} />
        </Notice>
      )}
      <ShownList {...run} />
      <RecheckEvidence id={id} evidence={run.evidence} />
      <Result deliveries={run.deliveries} evidence={run.evidence} warnings={run.warnings} />
      <div className="flex flex-wrap items-center justify-between gap-2">
        <Link
          href={`/runs/${id}`}
          prefetch={false}
          className="flex h-7 min-w-0 items-center gap-1.5 whitespace-pre rounded-full border bg-surface px-2.5 text-muted text-xs hover:text-ink"
        >
          <StatusIcon status={status} labelled />
          <span className="truncate">
            {`${about}${startedAt ? " · " : ""}`}
            {startedAt && <Elapsed from={startedAt} to={endedAt} />}
          </span>
          <ArrowUpRight className="size-3" />
        </Link>
        {page && <StopButtons id={id} canControl={canControl} />}
      </div>
    </>
  );
}

export function TurnView({ turn }: { turn: Turn }): ReactNode {
  return (
    <li className="flex flex-col gap-3">
      {"run" in turn ? (
        <RunTurn {...turn} />
      ) : (
        <>
          <UserMessage at={turn.at}>
            <span className="font-mono text-xs">{turn.command}</span>
          </UserMessage>
          <Scrolling className="rounded-lg border bg-surface px-3 py-2">
            <Reply text={turn.reply} />
          </Scrolling>
        </>
      )}
    </li>
  );
}
