"use client";

import { type ReactNode, useActionState } from "react";

export interface Outcome {
  error?: string;
  done?: string;
  /** What the person wrote, handed back so that an error does not lose it. */
  typed?: string;
}

interface ActionFormProps {
  action: (last: Outcome, form: FormData) => Promise<Outcome>;
  /** Sent along unseen. */
  values: Record<string, string>;
  className?: string;
  children: ReactNode;
}

export function HiddenFields({ values }: { values: Record<string, string | undefined> }): ReactNode {
  return Object.entries(values).map(
    ([name, value]) => value && <input key={name} type="hidden" name={name} value={value} />,
  );
}

/** A row of controls that runs a server action, with scripts on or off, and says how it went. */
export function ActionForm({ action, values, className = "", children }: ActionFormProps): ReactNode {
  const [{ error, done }, submit, pending] = useActionState(action, {});
  return (
    <form
      action={submit}
      aria-busy={pending}
      onSubmit={(event) => pending && event.preventDefault()}
      className={`flex flex-wrap items-center gap-1.5 font-sans transition-opacity aria-busy:opacity-60 ${className}`}
    >
      <HiddenFields values={values} />
      {done ? (
        <p role="status" className="text-good">
          {done}
        </p>
      ) : (
        children
      )}
      {error && (
        <p role="alert" className="basis-full text-bad text-xs">
          {error}
        </p>
      )}
    </form>
  );
}
