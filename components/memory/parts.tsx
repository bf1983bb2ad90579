import type { ComponentProps, ReactNode } from "react";
import { Button } from "#components/ui/button.tsx";
import { Card } from "#components/ui/card.tsx";
import type { Category } from "#config/blocks/memory.ts";
import type { MemoryCommand } from "./actions.ts";
import { CommandForm } from "./form.tsx";

export const CATEGORY_LABELS: Record<Category, string> = {
  preference: "Preference",
  fact: "Fact",
  project: "Project",
  instruction: "Instruction",
};

export const repoLabel = (identity: string): string => identity.replace(/^https:\/\//, "");

export function Rows({ children }: { children: ReactNode }): ReactNode {
  return (
    <Card>
      <ul className="divide-y">{children}</ul>
    </Card>
  );
}

interface RowProps {
  text: ReactNode;
  /** Small print under the text. */
  facts: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Row({ text, facts, actions, children }: RowProps): ReactNode {
  return (
    <li className="relative px-3.5 py-3">
      <div className="flex flex-wrap items-start gap-x-4 gap-y-2">
        <div className="min-w-0 grow basis-48">
          <div dir="auto" className="wrap-anywhere whitespace-pre-line">
            {text}
          </div>
          <div className="wrap-anywhere mt-1.5 flex flex-wrap items-center gap-x-2.5 gap-y-1 text-muted text-xs">
            {facts}
          </div>
        </div>
        {actions && <div className="flex flex-wrap items-start gap-1.5">{actions}</div>}
      </div>
      {children}
    </li>
  );
}

type RowActionProps = { command: MemoryCommand; id: string; question?: string } & ComponentProps<typeof Button>;

/** A button that runs a command on one row. */
export function RowAction({ command, id, question, ...button }: RowActionProps): ReactNode {
  return (
    <CommandForm command={command} values={{ id }} question={question} className="grid justify-items-end gap-2">
      <Button size="small" {...button} />
    </CommandForm>
  );
}

export function Fold({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <details className="mt-1.5">
      <summary className="w-fit cursor-pointer text-muted text-xs hover:text-ink">{label}</summary>
      <div className="mt-2">{children}</div>
    </details>
  );
}

export const FORM = "flex flex-wrap items-center gap-2";

/** The form that heads a list. */
export function Composer({ command, children }: { command: MemoryCommand; children: ReactNode }): ReactNode {
  return (
    <CommandForm command={command} className={`mb-5 rounded-lg border bg-sunken p-3 ${FORM}`}>
      {children}
    </CommandForm>
  );
}
