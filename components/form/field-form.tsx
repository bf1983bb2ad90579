import type { ReactNode } from "react";
import { ActionForm, Submit } from "./form.tsx";
import { Outcome } from "./outcome.tsx";
import type { FormAction } from "./state.ts";

/** A form of one labelled field, with its button and the result of the last submission below it. */
export function FieldForm({
  action,
  button,
  children,
}: {
  action: FormAction;
  button: string;
  children: ReactNode;
}): ReactNode {
  return (
    <ActionForm action={action} className="grid grid-cols-1 gap-3">
      {children}
      <div className="flex flex-wrap items-center gap-3">
        <Submit>{button}</Submit>
        <Outcome marked />
      </div>
    </ActionForm>
  );
}
