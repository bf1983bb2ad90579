import { ArrowUpRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { repoLabel } from "#core/repo-label.ts";
import { headline } from "#core/text.ts";
import type { RunView } from "#engine/runs/view.ts";
import type { ResultOf } from "#server/runtime.ts";
import { Rule } from "../run/calls/rule.tsx";
import { ToolName } from "../run/calls/tool-name.tsx";
import { CallInput } from "../run/calls/views.tsx";
import { Avatar } from "../ui/avatar.tsx";
import { Card } from "../ui/card.tsx";
import { Message } from "../ui/code.tsx";
import { Time } from "../ui/time.tsx";
import { AnswerForm } from "./answer-form.tsx";
import { AskedText } from "./asked.tsx";
import { ReplyForm } from "./reply-form.tsx";

interface Props {
  approval: ResultOf<"approvals.list">["approvals"][number];
  /** The run that made the tool call. */
  about?: RunView;
}

export function ApprovalCard({ approval, about }: Props): ReactNode {
  const { id, kind, run, requester, tool, input, reason, rule, expiresAt, escalated, canAnswer, canAllow } = approval;
  const facts = [requester, about?.repo && repoLabel(about.repo), about?.channel && `#${about.channel}`];
  return (
    <Card className="divide-y overflow-clip">
      <div className="flex flex-wrap items-center gap-x-2 px-3 py-2">
        <Avatar name={requester} />
        <Link
          href={`/runs/${run}`}
          prefetch={false}
          className="group flex min-h-6 min-w-0 max-w-[calc(100%-1.75rem)] items-center gap-1 rounded font-medium"
        >
          <h2 className="truncate group-hover:underline">{about ? headline(about.request, 100) : "Open the run"}</h2>
          <ArrowUpRight className="size-3 text-muted" />
        </Link>
        <span className="wrap-anywhere grow text-muted text-xs/6">{facts.filter(Boolean).join(" · ")}</span>
        <span className="text-muted text-xs/6 [li:has([data-outcome])_&]:invisible">
          Expires <Time at={expiresAt} />
        </span>
      </div>
      {kind === "call" ? (
        <>
          <div className="flex flex-wrap gap-x-3 gap-y-1 px-3 py-2.5">
            <ToolName tool={tool} />
            <p className="wrap-anywhere">
              <span className="mr-2">
                <Message text={reason} />
              </span>{" "}
              <Rule name={rule} />
            </p>
          </div>
          <div className="bg-sunken">
            <CallInput input={input} />
          </div>
        </>
      ) : (
        <AskedText kind={kind} input={input} />
      )}
      <div className="px-3 py-2.5">
        {kind === "call" ? (
          <AnswerForm id={id} escalated={escalated} canAnswer={canAnswer} canAllow={canAllow} />
        ) : (
          <ReplyForm id={id} kind={kind} input={input} canAnswer={canAnswer} />
        )}
      </div>
    </Card>
  );
}
