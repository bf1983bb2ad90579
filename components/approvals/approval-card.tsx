import { ArrowUpRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ResultOf } from "#server/runtime.ts";
import { ToolName } from "../run/calls/tool-name.tsx";
import { CallInput } from "../run/calls/views.tsx";
import { Avatar } from "../ui/avatar.tsx";
import { Card } from "../ui/card.tsx";
import { Time } from "../ui/time.tsx";
import { AnswerForm } from "./answer-form.tsx";

export function ApprovalCard({ approval }: { approval: ResultOf<"approvals.list">["approvals"][number] }): ReactNode {
  const { id, run, requester, tool, input, reason, rule, expiresAt, canAnswer } = approval;
  return (
    <Card className="divide-y overflow-clip">
      <div className="space-y-1.5 px-3 py-2.5">
        <div className="flex flex-wrap items-center gap-x-4 gap-y-1">
          <ToolName tool={tool} />
          <span className="flex grow items-center gap-1.5 text-muted">
            <Avatar name={requester} />
            {requester}
          </span>
          <span className="text-warn text-xs">
            Expires <Time at={expiresAt} />
          </span>
          <Link
            href={`/runs/${run}`}
            prefetch={false}
            className="flex h-6 items-center gap-0.5 rounded font-medium text-muted text-xs hover:text-ink"
          >
            Open the run
            <ArrowUpRight className="size-3" />
          </Link>
        </div>
        <p className="wrap-anywhere">
          <span className="mr-2">{reason}</span>{" "}
          <span className="font-mono text-[11px] text-muted">{`rule ${rule}`}</span>
        </p>
      </div>
      <div className="bg-sunken">
        <CallInput input={input} />
      </div>
      <div className="px-3 py-2.5">
        <AnswerForm id={id} canAnswer={canAnswer} />
      </div>
    </Card>
  );
}
