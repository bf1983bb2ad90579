"use client";

import { type ReactNode, useActionState } from "react";
import { sendToThread } from "#app/(dashboard)/actions.ts";
import type { RunView } from "#runs/view.ts";
import { HiddenFields } from "../ui/action-form.tsx";
import { MESSAGE_BOX, MessageInput, SendButton } from "../ui/message-box.tsx";
import { Notice } from "../ui/notice.tsx";

export function SteerBox({
  id,
  thread,
  live,
  parent,
}: Pick<RunView, "id" | "thread" | "parent"> & { live: boolean }): ReactNode {
  // A message goes to the thread, and so never straight to a child.
  const steer = parent ? "Steer the run that started this" : "Steer this run";
  const [{ error, done, typed }, submit, pending] = useActionState(sendToThread, {});
  return (
    <form action={submit} onSubmit={(event) => pending && event.preventDefault()} className="space-y-2">
      {(error || done) && <Notice tone={error ? "bad" : "neutral"}>{error ?? done}</Notice>}
      <HiddenFields values={{ id, thread }} />
      <div className={`${MESSAGE_BOX} flex items-end pr-1.75 *:last:mb-1.75`}>
        <MessageInput
          aria-label={live ? steer : "Follow up"}
          placeholder={live ? `${steer}…` : "Follow up in this thread…"}
          defaultValue={typed}
          readOnly={pending}
        />
        <SendButton disabled={pending} />
      </div>
    </form>
  );
}
