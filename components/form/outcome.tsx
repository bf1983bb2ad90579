"use client";

import { Check, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from "react";
import { Reply } from "../chat/reply.tsx";
import { Button } from "../ui/button.tsx";
import { Message } from "../ui/code.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Scrolling } from "../ui/scrolling.tsx";
import { ACTED_ON, Submit, useForm } from "./form.tsx";

/** Shows the result of the last submission. Set `marked` if the form's fields show their own validation errors. */
export function Outcome({ marked, className = "" }: { marked?: boolean; className?: string }): ReactNode {
  const { state, pending } = useForm();
  const { done, error, code, fields = {} } = state;
  if (pending) return null;
  if (error)
    return (
      <span role="alert" className={`wrap-anywhere min-w-0 whitespace-pre-line font-sans text-bad ${className}`}>
        {marked && code === "invalid" && Object.keys(fields).length > 0 ? (
          "Nothing was saved. See the marked field."
        ) : (
          <Message text={error} />
        )}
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

/** Shows the result of the last submission as a notice above a message box. */
export function OutcomeNotice(): ReactNode {
  const { done, error, code } = useForm().state;
  return (
    (error || done) && (
      <div className="rounded-lg bg-page">
        <Notice tone={error ? "bad" : "neutral"}>
          <Scrolling>{error ? <Message text={error} /> : done}</Scrolling>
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

/** Shows a result that is shown only once, until it is closed or what it belongs to is revoked. */
export function Secret(): ReactNode {
  const { secret } = useForm().state;
  const [closed, setClosed] = useState<typeof secret>();
  useEffect(() => {
    const close = (event: Event): void => {
      if (secret?.id && (event as CustomEvent).detail === secret.id) setClosed(secret);
    };
    document.addEventListener(ACTED_ON, close);
    return () => document.removeEventListener(ACTED_ON, close);
  }, [secret]);
  if (!secret || secret === closed) return null;
  return (
    <div className="relative w-full rounded-lg bg-page">
      <Notice tone="good" title={secret.about}>
        {typeof secret.value === "string" ? (
          <span className="flex items-center justify-between gap-2">
            <code className="select-all font-mono text-xs">{secret.value}</code>
            <CopyButton text={secret.value} />
          </span>
        ) : (
          <Scrolling>
            <Reply text={secret.value} />
          </Scrolling>
        )}
      </Notice>
      <Button
        type="button"
        tone="quiet"
        size="icon"
        aria-label="Close"
        onClick={() => setClosed(secret)}
        className="absolute top-1 right-1"
      >
        <X />
      </Button>
    </div>
  );
}

/**
 * A collapsible section of a form. It stays open while there is a message to show, and closes after a success with no
 * message.
 */
export function FormDetails(props: ComponentProps<"details">): ReactNode {
  const { state } = useForm();
  const details = useRef<HTMLDetailsElement>(null);
  const hasMessage = Boolean(state.error || state.done || state.secret);
  useEffect(() => {
    if (state.done === "" && !state.secret) details.current?.removeAttribute("open");
  }, [state]);
  return <details ref={details} open={hasMessage} suppressHydrationWarning {...props} />;
}
