import { ChevronRight } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { ActionForm } from "#components/form/form.tsx";
import { FormDetails, Outcome, Secret } from "#components/form/outcome.tsx";
import { RowActions } from "#components/list/row-actions.tsx";
import { StableList } from "#components/list/stable-list.tsx";
import { repoLabel } from "#core/repo-label.ts";
import type { Category } from "#platform/config/blocks/memory.ts";

export const CATEGORY_LABELS: Record<Category, string> = {
  preference: "Preference",
  fact: "Fact",
  project: "Project",
  instruction: "Instruction",
};

export const identityLabel = (identity: string): string => repoLabel(identity).replace(/^https:\/\//, "");

export function Rows(props: Pick<ComponentProps<typeof StableList>, "empty" | "children">): ReactNode {
  return <StableList className="divide-y rounded-lg border bg-surface shadow-card" {...props} />;
}

interface RowProps {
  id?: string;
  text: ReactNode;
  /** Details shown in small text under the main text. */
  facts: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Row({ id, text, facts, actions, children }: RowProps): ReactNode {
  return (
    <li id={id} className="px-3.5 py-3 has-[details:not([open])]:pb-2">
      <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2">
        <div className="min-w-0 max-w-3xl grow basis-64">
          <div dir="auto" className="wrap-anywhere whitespace-pre-line">
            {text}
          </div>
          <div className="wrap-anywhere mt-1.5 flex flex-wrap items-center gap-x-2.5 gap-y-1 text-muted text-xs">
            {facts}
          </div>
        </div>
        {actions && <RowActions className="flex flex-wrap items-start gap-1.5">{actions}</RowActions>}
      </div>
      {children}
    </li>
  );
}

export function FoldLabel({ children }: { children: string }): ReactNode {
  return (
    <summary className="mt-1 flex min-h-6 w-fit items-center gap-0.5 rounded text-muted text-xs hover:text-ink">
      {children}
      <ChevronRight className="size-3 transition-transform [[open]>summary>&]:rotate-90" />
    </summary>
  );
}

type FormProps = Omit<ComponentProps<typeof ActionForm>, "className">;

export function Fields({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap items-start gap-2">
      {children}
      <Outcome marked className="w-full" />
      <Secret />
    </div>
  );
}

/** A form inside a row, collapsed under its label. */
export function FoldedForm({ fold, children, ...form }: FormProps & { fold: string }): ReactNode {
  return (
    <ActionForm {...form}>
      <FormDetails className="*:[div]:mt-1">
        <FoldLabel>{fold}</FoldLabel>
        <Fields>{children}</Fields>
      </FormDetails>
    </ActionForm>
  );
}

/** The form above a list that adds an item to it. */
export function Composer({ children, ...form }: FormProps): ReactNode {
  return (
    <ActionForm {...form} className="mb-5 rounded-lg border bg-sunken p-3">
      <Fields>{children}</Fields>
    </ActionForm>
  );
}
