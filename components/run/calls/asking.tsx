import { type ReactNode, use } from "react";
import type { WaitKind } from "#core/waiting.ts";
import { AskedText } from "../../approvals/asked.tsx";
import { approvalOutcome } from "../../approvals/outcome.ts";
import { ReplyForm } from "../../approvals/reply-form.tsx";
import { Badge } from "../../ui/badge.tsx";
import { StepsContext } from "../steps/context.ts";
import type { Call } from "../steps/items.ts";
import { isHeld } from "./gate.tsx";
import { ToolName } from "./tool-name.tsx";

/** Shows a question or a plan among a run's steps, with its controls and later its answer. */
export function AskingCard({ call, id, kind }: { call: Call; id: string; kind: WaitKind }): ReactNode {
  const { canControl, selected } = use(StepsContext);
  const { event, decided } = call;
  const isOpen = isHeld(call);
  const outcome = approvalOutcome({ ...decided, kind });
  return (
    <article
      id={`step-${event.seq}`}
      aria-label={`${event.tool} call`}
      aria-current={selected === event.seq || undefined}
    >
      <div className="flex h-9 items-center justify-between gap-2.5 border-b px-3">
        <ToolName tool={event.tool} />
        {isOpen ? (
          <Badge tone="warn">{kind === "plan" ? "needs approval" : "needs an answer"}</Badge>
        ) : (
          <Badge tone={outcome.tone}>{outcome.text}</Badge>
        )}
      </div>
      <AskedText kind={kind} input={event.input} />
      {isOpen && (
        <div className="border-t bg-warn/6 px-3 py-2.5">
          <ReplyForm id={id} kind={kind} input={event.input} canAnswer={canControl} />
        </div>
      )}
      {decided?.answer && (
        <p className="wrap-anywhere whitespace-pre-wrap border-t bg-sunken px-3 py-2">{decided.answer}</p>
      )}
    </article>
  );
}
