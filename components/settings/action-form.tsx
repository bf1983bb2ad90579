"use client";

import { Check } from "lucide-react";
import { createContext, type ReactNode, useActionState, useContext } from "react";
import { useFormStatus } from "react-dom";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Notice } from "../ui/notice.tsx";

export interface FormState {
  done?: string;
  fault?: string;
  /** What is wrong with each field, by its name. */
  fields?: Record<string, string>;
  /** What was typed, for the fields to keep after a fault. */
  typed?: Record<string, string>;
  /** What was stored for those fields, as far as the person has been told. */
  seen?: Record<string, string>;
  /** A token or a link, which is shown this once. */
  secret?: { about: string; value: string };
}

export type FormAction = (previous: FormState, form: FormData) => Promise<FormState>;

const State = createContext<FormState>({});

export const useLastState = (): FormState => useContext(State);

interface ActionFormProps {
  action: FormAction;
  label: string;
  /** A question to ask first. */
  confirm?: string;
  className?: string;
  children: ReactNode;
}

/** A form over a server action. It works before the page's scripts have loaded, and without them. */
export function ActionForm({ action, label, confirm, className, children }: ActionFormProps): ReactNode {
  const [state, submit] = useActionState(action, {});
  return (
    <form
      action={submit}
      aria-label={label}
      className={className}
      onSubmit={(event) => {
        if (confirm && !window.confirm(confirm)) event.preventDefault();
      }}
    >
      {/* Enter presses a form's first button, which must not be a Reset or a Disable. */}
      <button type="submit" hidden />
      <State value={state}>{children}</State>
    </form>
  );
}

export function Submit({ disabled, ...props }: Parameters<typeof Button>[0]): ReactNode {
  const { pending } = useFormStatus();
  return <Button disabled={disabled || pending} {...props} />;
}

/** How the last submission went, in a few words. */
export function Outcome(): ReactNode {
  const { done, fault } = useLastState();
  const { pending } = useFormStatus();
  if (pending) return <span className="text-muted">Working…</span>;
  if (fault)
    return (
      <span role="alert" className="wrap-anywhere min-w-0 whitespace-pre-line text-bad">
        {fault}
      </span>
    );
  return (
    <span role="status" className="wrap-anywhere flex min-w-0 items-center gap-1 text-good empty:hidden">
      {done && <Check />}
      {done}
    </span>
  );
}

export function Secret(): ReactNode {
  const { secret } = useLastState();
  return (
    secret && (
      <Notice tone="good" title={secret.about} className="w-full">
        <span className="flex items-center justify-between gap-2">
          <code className="select-all font-mono text-xs">{secret.value}</code>
          <CopyButton text={secret.value} />
        </span>
      </Notice>
    )
  );
}
