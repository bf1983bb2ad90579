"use client";

import { unstable_rethrow } from "next/navigation";
import {
  type ComponentProps,
  createContext,
  type ReactNode,
  type SubmitEvent,
  use,
  useActionState,
  useState,
  useTransition,
} from "react";
import { requestFormReset } from "react-dom";
import { RowContext, type RowOutcome } from "../list/row-actions.tsx";
import { scheduleRefresh } from "../shell/schedule-refresh.ts";
import { Button } from "../ui/button.tsx";
import { HiddenFields } from "./hidden-fields.tsx";
import type { FormAction, FormState } from "./state.ts";

interface FormStatus {
  state: FormState;
  pending: boolean;
  /** A random id that changes after each successful submission. */
  round: string;
}

/** The event that a form sends when it has succeeded. Its detail is the id of what it acted on. */
export const ACTED_ON = "acted-on";

const Status = createContext<FormStatus>({ state: {}, pending: false, round: "" });

export const useForm = (): FormStatus => use(Status);

// `crypto.randomUUID` is missing from a page that is served over plain HTTP.
const newRound = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Returns the message to show for a failed submission. A plain-text rejection from the server carries its own message.
 * A lost connection or a bug (which has a digest) gets a generic one.
 */
function describeError(error: unknown): string {
  const isRefusal = error instanceof Error && error.name === "Error" && !("digest" in error);
  return `${isRefusal ? error.message : "The server did not answer, so this may or may not have gone through. Try again."} What you typed is still here.`;
}

interface FormProps {
  action: FormAction;
  /** Replaces `action` when JavaScript is available. */
  scripted?: FormAction;
  label?: string;
  /** Values to send as hidden fields. */
  values?: Record<string, string | undefined>;
  /** A confirmation question to ask before submitting. A button can have its own, in `data-confirm`. */
  confirm?: string;
  /**
   * Set this on a form that starts paid work. The form then sends a `round` field, from which its action builds an
   * idempotency key.
   */
  once?: boolean;
  /** The label that the form's row shows if the action removes the row from its list. */
  outcome?: RowOutcome;
  className?: string;
  children: ReactNode;
}

/** A form that submits to a server action. It works without JavaScript, and clears its fields only on success. */
export function ActionForm(props: FormProps): ReactNode {
  const { action, scripted = action, label, values = {}, confirm, once, outcome, className = "", children } = props;
  const [posted, post] = useActionState(action, {});
  const [scriptedState, setScriptedState] = useState<FormState>();
  const [pending, startTransition] = useTransition();
  const [round, setRound] = useState(newRound);
  const { report } = use(RowContext);
  const state = scriptedState ?? posted;

  // "Saved" is no longer true of a form that has been edited since.
  function onInput(): void {
    if (state.done && !state.secret) setScriptedState({ ...state, done: undefined });
  }

  // By default React clears the fields even after an error, and replaces the whole page if the request fails.
  function onSubmit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const question = event.nativeEvent.submitter?.dataset.confirm ?? confirm;
    if (pending || (question && !window.confirm(question))) return;
    const form = event.currentTarget;
    const fields = new FormData(form, event.nativeEvent.submitter);
    if (once) fields.set("round", round);
    startTransition(async () => {
      const next = await scripted({ seen: state.seen }, fields).catch((error): FormState => {
        // Next throws to redirect, which means that the action succeeded.
        try {
          unstable_rethrow(error);
        } catch (redirect) {
          setRound(newRound());
          throw redirect;
        }
        // The request may have reached the server, so refresh the page once the server is back.
        if (error instanceof TypeError) scheduleRefresh();
        return { error: describeError(error), seen: state.seen };
      });
      startTransition(() => {
        setScriptedState({ ...next, typed: undefined });
        if (next.error || next.keepsEdits) return;
        document.dispatchEvent(new CustomEvent(ACTED_ON, { detail: values.id }));
        setRound(newRound());
        if (outcome) report?.(outcome);
        if (form.isConnected) requestFormReset(form);
      });
    });
  }

  return (
    <form
      action={post}
      onSubmit={onSubmit}
      onInput={onInput}
      aria-label={label}
      aria-busy={pending}
      className={className}
    >
      {/* Enter presses a form's first button, so this one keeps it from pressing Reset or Disable. */}
      <button type="submit" hidden />
      <HiddenFields values={values} />
      {once && <input type="hidden" name="round" value={round} suppressHydrationWarning />}
      {confirm && (
        <noscript>
          <label className="flex h-7 items-center gap-1.5 text-muted text-xs">
            <input type="checkbox" required />
            {confirm}
          </label>
        </noscript>
      )}
      <Status value={{ state, pending, round }}>{children}</Status>
    </form>
  );
}

/** A submit button. It is dimmed during submission rather than disabled, which would drop keyboard focus. */
export function Submit({ className = "", ...props }: ComponentProps<typeof Button>): ReactNode {
  return <Button className={`transition-opacity in-aria-busy:opacity-60 ${className}`} {...props} />;
}
