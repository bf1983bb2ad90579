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
import { redraw } from "../shell/redraw.ts";
import { Button } from "../ui/button.tsx";
import { HiddenFields } from "./hidden-fields.tsx";
import type { FormAction, FormState } from "./state.ts";

interface FormStatus {
  state: FormState;
  pending: boolean;
  /** A random id that changes each time that the form's action has worked. */
  round: string;
}

const Status = createContext<FormStatus>({ state: {}, pending: false, round: "" });

export const useForm = (): FormStatus => use(Status);

// `crypto.randomUUID` is missing from a page that is served over plain HTTP.
const newRound = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** A refusal in plain text arrives as an error's message. A lost connection and a bug, which has a digest, have no words for people. */
function faultOf(error: unknown): string {
  const isRefusal = error instanceof Error && error.name === "Error" && !("digest" in error);
  return `${isRefusal ? error.message : "The server did not answer, so this may or may not have gone through. Try again."} What you typed is still here.`;
}

interface FormProps {
  action: FormAction;
  /** Takes the action's place where scripts run. */
  scripted?: FormAction;
  label?: string;
  /** Sent along unseen. */
  values?: Record<string, string | undefined>;
  /** A question to ask first. */
  confirm?: string;
  /** It starts paid work. It sends a `round` field, from which its action makes an idempotency key. */
  once?: boolean;
  /** What its row shows, if the action takes the row out of its list. */
  outcome?: RowOutcome;
  className?: string;
  children: ReactNode;
}

/** The one form over a server action. It works with scripts off, and its fields are cleared only once the action has worked. */
export function ActionForm(props: FormProps): ReactNode {
  const { action, scripted = action, label, values = {}, confirm, once, outcome, className = "", children } = props;
  const [posted, post] = useActionState(action, {});
  const [answered, setAnswered] = useState<FormState>();
  const [pending, startTransition] = useTransition();
  const [round, setRound] = useState(newRound);
  const { report } = use(RowContext);
  const state = answered ?? posted;

  // Left to itself, React clears the fields whatever the answer, and drops the whole page when there is none.
  function onSubmit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    if (pending || (confirm && !window.confirm(confirm))) return;
    const form = event.currentTarget;
    const fields = new FormData(form, event.nativeEvent.submitter);
    if (once) fields.set("round", round);
    startTransition(async () => {
      const next = await scripted({ seen: state.seen }, fields).catch((error): FormState => {
        // A redirect is thrown, and means that the action worked.
        try {
          unstable_rethrow(error);
        } catch (redirect) {
          setRound(newRound());
          throw redirect;
        }
        // The request may have arrived, so the page catches up with what is stored once the server is back.
        if (error instanceof TypeError) redraw();
        return { fault: faultOf(error), seen: state.seen };
      });
      startTransition(() => {
        setAnswered({ ...next, typed: undefined });
        if (next.fault) return;
        setRound(newRound());
        if (outcome) report?.(outcome);
        if (form.isConnected) requestFormReset(form);
      });
    });
  }

  return (
    <form action={post} onSubmit={onSubmit} aria-label={label} aria-busy={pending} className={className}>
      {/* Enter presses a form's first button, which must not be a Reset or a Disable. */}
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

/** Dimmed while its form is on its way, and not disabled, which would drop the keyboard's focus. */
export function Submit({ className = "", ...props }: ComponentProps<typeof Button>): ReactNode {
  return <Button className={`transition-opacity in-aria-busy:opacity-60 ${className}`} {...props} />;
}
