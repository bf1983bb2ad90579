import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { answerApproval } from "#app/(dashboard)/actions.ts";
import { ActionForm } from "../ui/action-form.tsx";
import { Button } from "../ui/button.tsx";
import { Input } from "../ui/input.tsx";

export function AnswerForm({ id, canAnswer }: { id: string; canAnswer: boolean }): ReactNode {
  if (!canAnswer)
    return <p className="text-muted text-xs">Only the requester, or someone with the runs:write grant, can answer.</p>;
  // Two forms, so that Enter in the reason's box denies the call and cannot allow it.
  return (
    <div className="flex flex-wrap items-start gap-x-6 gap-y-2">
      <ActionForm action={answerApproval} values={{ id }}>
        <Button tone="primary" size="small" name="answer" value="once">
          <Check />
          Allow
        </Button>
        <Button
          size="small"
          name="answer"
          value="thread"
          title="Allow the same command, path or address for the rest of this thread"
        >
          Allow for this thread
        </Button>
      </ActionForm>
      <ActionForm action={answerApproval} values={{ id, answer: "deny" }} className="grow justify-end">
        <Input
          name="reason"
          aria-label="Reason to tell the model"
          placeholder="Reason (optional)"
          maxLength={2000}
          autoComplete="off"
          className="h-7! w-32 grow text-xs sm:max-w-56"
        />
        <Button tone="danger" size="small">
          Deny
        </Button>
      </ActionForm>
    </div>
  );
}
