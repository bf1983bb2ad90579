import { Globe, ShieldAlert, ShieldCheck, ShieldX } from "lucide-react";
import { type ReactNode, use } from "react";
import { allowHost, allowSecrets } from "#app/(dashboard)/actions.ts";
import { needsApproval } from "#core/events.ts";
import { AnswerForm } from "../../approvals/answer-form.tsx";
import { approvalOutcome } from "../../approvals/outcome.ts";
import { ButtonsForm } from "../../form/buttons.tsx";
import { RowContext } from "../../list/row-actions.tsx";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Message } from "../../ui/code.tsx";
import { StepsContext } from "../steps/context.ts";
import type { Call } from "../steps/items.ts";
import { Rule } from "./rule.tsx";

export const isHeld = ({ event, decided, result, refusals }: Call): boolean =>
  needsApproval(event.decision) && !decided && !result && refusals.length === 0;

/** Shows the gate's decision as a short label. */
export function Decision({ call }: { call: Call }): ReactNode {
  const { event, refusals, decided } = call;
  if (refusals.length > 0)
    return (
      <Badge tone="bad">
        <ShieldX />
        {decided && decided.status !== "allowed" ? decided.status : "refused"}
      </Badge>
    );
  if (needsApproval(event.decision) && decided?.status !== "allowed")
    return (
      <Badge tone={isHeld(call) ? "warn" : "neutral"}>
        <ShieldAlert />
        {event.decision === "escalate" ? "escalated" : "held"}
      </Badge>
    );
  return (
    <span title={`Rule: ${event.rule}`} className="flex shrink-0 items-center gap-1 text-muted text-xs">
      <ShieldCheck className="size-3" />
      <span className="max-sm:sr-only">{decided ? "approved" : "allowed"}</span>
      {!decided && event.rule !== "default" && (
        <span className="max-w-32 truncate max-md:hidden">{`by ${event.rule}`}</span>
      )}
    </span>
  );
}

/** Shows why a call was refused or held, and the actions that the user can take. */
export function GateDetails({ call, wasHeld }: { call: Call; wasHeld: boolean }): ReactNode {
  const { thread, canControl, isSecondPerson } = use(StepsContext);
  const { event, asked, decided, refusals } = call;
  const outcome = isHeld(call) ? undefined : approvalOutcome(decided);
  // A program that retries can hit the same sandbox limit many times.
  const distinct = new Map(refusals.map((refusal) => [refusal.reason, refusal]));
  return (
    <>
      {asked && wasHeld && (
        <div className={`space-y-2.5 border-t px-3 py-2.5 ${outcome ? "" : "bg-warn/6"}`}>
          <p className="wrap-anywhere">
            <span className="mr-2">
              <Message text={asked.reason} />
            </span>{" "}
            <Rule name={event.rule} />
          </p>
          <RowContext value={{ outcome }}>
            <AnswerForm
              id={asked.approval}
              escalated={asked.escalated}
              canAnswer={canControl}
              canAllow={asked.escalated ? isSecondPerson : canControl}
            />
          </RowContext>
        </div>
      )}
      {[...distinct.values()].map(({ seq, reason, rule, host, secrets }) => (
        <div key={seq} className="space-y-2 border-t bg-bad/5 px-3 py-2">
          <p className="wrap-anywhere whitespace-pre-wrap">
            <span className="mr-2 text-bad">
              <Message text={reason} />
            </span>{" "}
            <Rule name={rule} />
          </p>
          {secrets && canControl && (
            <ButtonsForm action={allowSecrets} values={{ thread, fingerprints: secrets.join(" ") }}>
              <Button size="small">
                <ShieldCheck />
                Not a secret: allow it for this thread
              </Button>
            </ButtonsForm>
          )}
          {host && canControl && (
            <ButtonsForm action={allowHost} values={{ thread, host }}>
              <Button size="small" className="max-w-full">
                <Globe />
                <span className="truncate">{`Allow ${host} for this thread`}</span>
              </Button>
            </ButtonsForm>
          )}
        </div>
      ))}
      {!wasHeld && decided?.status === "allowed" && (
        <p className="wrap-anywhere border-t px-3 py-1.5 text-muted text-xs">
          <span className="mr-2">
            <Message text={asked?.reason ?? ""} />
            {` ${decided.by} allowed it${decided.forThread ? " for this thread" : ""}.`}
          </span>{" "}
          <Rule name={event.rule} />
        </p>
      )}
    </>
  );
}
