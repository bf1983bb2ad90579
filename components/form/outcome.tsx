"use client";

import { Check } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";
import { Reply } from "../chat/reply.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Submit, useForm } from "./form.tsx";

/** How the last submission went, in a few words. With `marked`, the fields say for themselves what is wrong with them. */
export function Outcome({ marked, className = "" }: { marked?: boolean; className?: string }): ReactNode {
  const { state, pending } = useForm();
  const { done, fault, code, fields = {} } = state;
  if (pending) return null;
  if (fault)
    return (
      <span role="alert" className={`wrap-anywhere min-w-0 whitespace-pre-line font-sans text-bad ${className}`}>
        {marked && code === "invalid" && Object.keys(fields).length > 0
          ? "Nothing was saved. See the marked field."
          : fault}
      </span>
    );
  return (
    done && (
      <span role="status" className={`wrap-anywhere flex min-w-0 items-center gap-1 font-sans text-good ${className}`}>
        <Check />
        {done}
      </span>
    )
  );
}

/** The same in a box, over a message that is being written. */
export function OutcomeNotice(): ReactNode {
  const { done, fault, code } = useForm().state;
  return (
    (fault || done) && (
      <div className="rounded-lg bg-page">
        <Notice tone={fault ? "bad" : "neutral"}>
          {fault ?? done}
          {code === "ambiguous" && (
            <Submit name="as" value="request" size="small" className="mt-2 flex!">
              Send as a request
            </Submit>
          )}
        </Notice>
      </div>
    )
  );
}

export function Secret(): ReactNode {
  const { secret } = useForm().state;
  return (
    secret && (
      <div className="w-full rounded-lg bg-page">
        <Notice tone="good" title={secret.about}>
          {typeof secret.value === "string" ? (
            <span className="flex items-center justify-between gap-2">
              <code className="select-all font-mono text-xs">{secret.value}</code>
              <CopyButton text={secret.value} />
            </span>
          ) : (
            <Reply text={secret.value} />
          )}
        </Notice>
      </div>
    )
  );
}

/** Folds a form's fields away. It is open while the form has something to say, and closes once it has worked in silence. */
export function FormDetails(props: ComponentProps<"details">): ReactNode {
  const { state } = useForm();
  const details = useRef<HTMLDetailsElement>(null);
  const speaks = Boolean(state.fault || state.done || state.secret);
  useEffect(() => {
    if (state.done === "") details.current?.removeAttribute("open");
  }, [state]);
  return <details ref={details} open={speaks} suppressHydrationWarning {...props} />;
}
