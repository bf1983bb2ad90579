import type { ComponentProps, ReactNode } from "react";

const CONTROL =
  "rounded-md border bg-surface px-2.5 placeholder:text-muted disabled:bg-sunken disabled:text-muted aria-invalid:border-bad";

export function Input({ className = "", ...props }: ComponentProps<"input">): ReactNode {
  return <input className={`h-8 min-w-0 ${CONTROL} ${className}`} {...props} />;
}

export function Select({ className = "", ...props }: ComponentProps<"select">): ReactNode {
  return <select className={`h-8 min-w-0 ${CONTROL} ${className}`} {...props} />;
}

export function Textarea({ className = "", ...props }: ComponentProps<"textarea">): ReactNode {
  return <textarea className={`w-full py-2 ${CONTROL} ${className}`} {...props} />;
}
