import type { ReactNode } from "react";
import { Logo } from "../ui/logo.tsx";

/** A full-page message that explains why there is nothing to show. */
export function Problem({ title, about, children }: { title: string; about: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex min-h-[70dvh] flex-col items-center justify-center px-4 text-center">
      <Logo className="mb-4 size-8" />
      <h1 className="font-semibold text-lg tracking-tight">{title}</h1>
      <p className="mt-1 mb-5 max-w-sm text-muted">{about}</p>
      {children}
    </div>
  );
}
