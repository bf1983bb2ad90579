import type { ComponentProps, ReactNode } from "react";

const CONTROL =
  "rounded-md border border-edge/80 bg-surface px-2.5 shadow-card placeholder:text-muted focus-visible:-outline-offset-1 disabled:bg-sunken disabled:text-muted aria-invalid:border-bad";

export const BARE_SELECT = "chevron field-sizing-content h-7 max-w-44 rounded-md pr-6 pl-2 *:bg-surface *:text-ink";

export function Input({ className = "", ...props }: ComponentProps<"input">): ReactNode {
  return <input className={`h-8 min-w-0 ${CONTROL} ${className}`} {...props} />;
}

export function Select({ className = "", ...props }: ComponentProps<"select">): ReactNode {
  return <select className={`chevron h-8 min-w-0 pr-7 ${CONTROL} ${className}`} {...props} />;
}

export function Textarea({ className = "", ...props }: ComponentProps<"textarea">): ReactNode {
  return <textarea className={`w-full py-2 ${CONTROL} ${className}`} {...props} />;
}

interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: string;
  className?: string;
  children: ReactNode;
}

/** A label over one control, with a hint or an error under it. */
export function Field({ label, hint, error, className = "", children }: FieldProps): ReactNode {
  return (
    <div className={`grid min-w-0 content-start gap-1.5 ${className}`}>
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child */}
      <label className="grid gap-1.5">
        <span className="font-medium">{label}</span>
        {children}
      </label>
      {(error || hint) && <p className={`text-xs ${error ? "text-bad" : "text-muted"}`}>{error || hint}</p>}
    </div>
  );
}
