import type { ReactNode } from "react";
import { sendToThread } from "#app/(dashboard)/actions.ts";
import type { RunView } from "#engine/runs/view.ts";
import { ActionForm } from "../form/form.tsx";
import { MessageBox, MessageInput, SendButton } from "../form/message-box.tsx";
import { OutcomeNotice } from "../form/outcome.tsx";
import { Viewers } from "./viewers.tsx";

export function SteerBox({ run }: { run: RunView }): ReactNode {
  const { id, thread, parent, endedAt } = run;
  // Messages go to the thread, so they reach the parent run and never a child directly.
  const steer = parent ? "Steer the run that started this" : "Steer this run";
  return (
    <ActionForm action={sendToThread} once values={{ id, thread }} className="grid grid-cols-1 gap-2">
      <OutcomeNotice />
      <div>
        <MessageBox className="flex items-end pr-1.75 pointer-coarse:py-1 pointer-coarse:pr-1 not-pointer-coarse:*:last:mb-1.75">
          <MessageInput
            aria-label={endedAt ? "Follow up" : steer}
            placeholder={endedAt ? "Follow up in this thread…" : `${steer}…`}
          />
          <SendButton />
        </MessageBox>
        <Viewers run={run} />
      </div>
    </ActionForm>
  );
}
