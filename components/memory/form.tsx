"use client";

import { type ReactNode, type SubmitEvent, startTransition, useActionState, useEffect, useRef } from "react";
import { HiddenFields } from "#components/ui/action-form.tsx";
import { Code } from "#components/ui/code.tsx";
import { CopyButton } from "#components/ui/copy-button.tsx";
import { Notice } from "#components/ui/notice.tsx";
import { type MemoryCommand, submit } from "./actions.ts";

interface Props {
  command: MemoryCommand;
  /** Input that is not typed. */
  values?: Record<string, string>;
  /** Asked first, for what cannot be undone. */
  question?: string;
  className?: string;
  children: ReactNode;
}

export function CommandForm({ command, values = {}, question, className = "", children }: Props): ReactNode {
  const [acted, action, pending] = useActionState(submit.bind(null, command), undefined);
  const form = useRef<HTMLFormElement>(null);
  const token: string | undefined = acted?.ok ? Object(acted.result).token : undefined;

  // React would clear the fields even when the command fails.
  function onSubmit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    if (!pending && (!question || confirm(question))) startTransition(() => action(fields));
  }
  useEffect(() => {
    if (!acted?.ok) return;
    form.current?.reset();
    form.current?.closest("details")?.removeAttribute("open");
  }, [acted]);

  return (
    <form
      ref={form}
      method="post"
      onSubmit={onSubmit}
      aria-busy={pending}
      className={`aria-busy:opacity-60 ${className}`}
    >
      <HiddenFields values={values} />
      {children}
      {acted?.ok === false && (
        <Notice tone="bad" className="w-full">
          {acted.message}
        </Notice>
      )}
      {token && (
        <Notice tone="good" title="Copy this token now. It is not shown again." className="w-full">
          <span className="flex items-center gap-1">
            <Code>{token}</Code>
            <CopyButton text={token} label="Copy the token" />
          </span>
        </Notice>
      )}
    </form>
  );
}
