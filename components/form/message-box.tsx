"use client";

import { ArrowUp } from "lucide-react";
import type { ComponentProps, KeyboardEvent, ReactNode } from "react";
import { useId } from "react";
import { Submit, useForm } from "./form.tsx";
import { useKeptDraft } from "./use-kept-draft.ts";

/** The frame around a message input and its buttons. */
export function MessageBox({ className = "", children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    <div
      className={`relative rounded-xl border border-edge/80 bg-surface shadow-float has-[textarea:focus]:border-live/70 ${className}`}
    >
      {children}
    </div>
  );
}

/** Submits the form on Enter, except with Shift, during IME composition or on a touch screen. */
export function sendOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (
    event.key !== "Enter" ||
    event.shiftKey ||
    event.nativeEvent.isComposing ||
    matchMedia("(pointer: coarse)").matches
  )
    return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

export function MessageInput({ className = "", ...props }: ComponentProps<"textarea">): ReactNode {
  const { state, pending } = useForm();
  const id = useId();
  useKeptDraft(id, pending ? undefined : state.error);
  return (
    <textarea
      id={id}
      name="text"
      rows={1}
      required
      dir="auto"
      defaultValue={state.typed?.text}
      readOnly={pending}
      onKeyDown={sendOnEnter}
      className={`field-sizing-content block max-h-60 w-full min-w-0 resize-none px-3.5 py-2.5 text-base outline-none placeholder:text-muted ${className}`}
      {...props}
    />
  );
}

export function SendButton(): ReactNode {
  return (
    <Submit tone="primary" size="icon" aria-label="Send" className="rounded-lg">
      <ArrowUp />
    </Submit>
  );
}
