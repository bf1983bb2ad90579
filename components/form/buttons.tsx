import type { ComponentProps, ReactNode } from "react";
import { ActionForm } from "./form.tsx";
import { Outcome } from "./outcome.tsx";

/** A row of controls that submit immediately, followed by the result of the last submission. */
export function ButtonsForm({
  className = "",
  marked,
  children,
  ...form
}: ComponentProps<typeof ActionForm> & { marked?: boolean }): ReactNode {
  return (
    <ActionForm
      {...form}
      className={`flex flex-wrap items-center gap-1.5 font-sans transition-opacity aria-busy:opacity-60 ${className}`}
    >
      {children}
      <Outcome marked={marked} className="basis-full text-xs" />
    </ActionForm>
  );
}
