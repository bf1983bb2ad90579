import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { approve, runCommand } from "#app/(dashboard)/actions.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { TextControl } from "../form/controls.tsx";
import { RowActions } from "../list/row-actions.tsx";
import { Button } from "../ui/button.tsx";

interface Props {
  id: string;
  escalated?: boolean;
  canAnswer: boolean;
  /** False for whoever asked for or steered the run of an escalated call. They can only deny it. */
  canAllow?: boolean;
}

export function AnswerForm({ id, escalated, canAnswer, canAllow }: Props): ReactNode {
  if (!canAnswer)
    return (
      <RowActions align="start">
        <p className="text-muted text-xs/7">
          {escalated
            ? "Only someone with the runs:write grant can allow this."
            : "Only the requester, or someone with the runs:write grant, can answer."}
        </p>
      </RowActions>
    );
  // There are two forms, so that pressing Enter in the reason field denies the call and can never allow it.
  return (
    <RowActions align="start" className="flex flex-wrap items-start gap-x-6 gap-y-2">
      {canAllow ? (
        <ButtonsForm action={approve} values={{ id }}>
          <Button tone="primary" size="small" name="answer" value="once">
            <Check />
            Allow
          </Button>
          {!escalated && (
            <Button
              size="small"
              name="answer"
              value="thread"
              title="Allow the same command, path or address for the rest of this thread"
            >
              Allow for this thread
            </Button>
          )}
        </ButtonsForm>
      ) : (
        <p className="text-muted text-xs/7">
          You asked for this run or steered it, so someone else must allow this call.
        </p>
      )}
      <ButtonsForm
        action={runCommand}
        values={{ command: "approvals.deny", id }}
        marked
        className="grow items-start! justify-end"
      >
        <TextControl
          name="reason"
          label="Reason to tell the model"
          hideLabel
          placeholder="Reason (optional)"
          className="w-32 grow text-xs sm:max-w-56 *:[input]:h-7"
        />
        <Button tone="danger" size="small">
          Deny
        </Button>
      </ButtonsForm>
    </RowActions>
  );
}
