import { X } from "lucide-react";
import { unstable_rethrow } from "next/navigation";
import type { ReactNode } from "react";
import { sendToThread } from "#app/(dashboard)/actions.ts";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import type { FormAction } from "../form/state.ts";
import { Button } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
import { type Drafts, describePlace, formatComments, placeKey } from "./comments.ts";

interface Props {
  run: { id: string; thread: string; repo: string | null };
  drafts: Drafts;
  onSent(): void;
}

/** Lists the comments that have been written, and sends them to the thread as one message. */
export function SendComments({ run: { id, thread, repo }, drafts, onSent }: Props): ReactNode {
  const comments = drafts.comments.filter(({ text }) => text.trim());
  if (comments.length === 0) return null;
  const send: FormAction = async (last, form) => {
    const state = await sendToThread(last, form).catch((error) => {
      // Next throws to redirect to the new run, which means that the message was taken.
      try {
        unstable_rethrow(error);
      } catch {
        onSent();
      }
      throw error;
    });
    if (!state.error) onSent();
    return state;
  };
  return (
    <ActionForm
      label="Your comments"
      action={sendToThread}
      scripted={send}
      once
      values={{ id, thread, text: formatComments(comments, repo) }}
      className="sticky bottom-4 z-20 ml-auto grid w-full max-w-md gap-2 rounded-lg border bg-surface p-3 shadow-card"
    >
      <ul className="max-h-32 min-w-0 overflow-y-auto">
        {comments.map((comment) => (
          <li key={placeKey(comment)} className="flex items-center gap-2">
            <span className="max-w-1/2 shrink-0 truncate font-mono text-muted text-xs">
              {describePlace(comment, repo)}
            </span>
            <span className="grow truncate">{comment.text}</span>
            <Button
              type="button"
              tone="quiet"
              size="icon"
              aria-label="Remove this comment"
              onClick={() => drafts.set(comment)}
            >
              <X />
            </Button>
          </li>
        ))}
      </ul>
      <Submit tone="primary">{`Send ${plural(comments.length, "comment")} as a follow-up`}</Submit>
      <Outcome />
    </ActionForm>
  );
}
