import type { ComponentProps, ReactNode } from "react";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome, Secret } from "../form/outcome.tsx";
import { StableList } from "../list/stable-list.tsx";
import { Card } from "../ui/card.tsx";

import { FormFooter } from "./settings-form.tsx";

export const ROW = "flex min-h-11 flex-wrap items-center gap-x-3 gap-y-1 px-4 py-2";

/** A card with a list of rows and, below them, a form for adding a row. */
export function List({ empty, add, children }: { empty: string; add?: ReactNode; children: ReactNode[] }): ReactNode {
  return (
    <Card>
      <StableList className="divide-y" empty={<p className="px-4 py-6 text-center text-muted">{empty}</p>}>
        {children}
      </StableList>
      {add}
    </Card>
  );
}

export function AddForm({ label, children, ...form }: ComponentProps<typeof ActionForm>): ReactNode {
  return (
    <ActionForm label={label} {...form}>
      <FormFooter>
        <div className="flex w-full flex-wrap items-start gap-2">
          {children}
          <Submit>{label}</Submit>
        </div>
        <Outcome marked />
        <Secret />
      </FormFooter>
    </ActionForm>
  );
}

/** Shows settings as a line of compact chips. */
export function Chips({ settings }: { settings: [string, unknown][] }): ReactNode {
  return (
    <span className="flex min-w-0 flex-wrap gap-1">
      {settings.map(([key, value]) => (
        <span key={key} className="wrap-anywhere rounded bg-ink/6 px-1.5 py-0.5 text-muted text-xs">
          {key} {key !== "instructions" && <span className="font-medium text-ink">{String(value)}</span>}
        </span>
      ))}
    </span>
  );
}
