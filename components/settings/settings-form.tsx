import type { ReactNode } from "react";
import type { FormField } from "#platform/config/commands/form.ts";
import type { Resolved } from "#platform/config/resolve.ts";
import type { ResultOf } from "#server/runtime.ts";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import type { FormAction } from "../form/state.ts";
import { Card } from "../ui/card.tsx";
import { formatNumber } from "../ui/format.ts";

export type SettingsView = ResultOf<"settings.view">;

export interface ScopeProps {
  view: SettingsView;
  save: FormAction;
}

export const fieldOf = ({ fields }: SettingsView, key: string): FormField => fields[key] ?? { stored: "" };

const SOURCES = { command: "", file: ", from config.yaml", builtin: ", built in" };

export const formatSettingValue = (value: unknown): string =>
  typeof value === "number" ? formatNumber(value) : String(value);

/** Shows a setting's effective value and the scope that it comes from. */
export function Effective({
  found,
  otherwise,
}: {
  found: Resolved<unknown> | undefined;
  otherwise?: string;
}): ReactNode {
  if (!found) return otherwise;
  return (
    <>
      <span className="font-medium text-ink">{formatSettingValue(found.value)}</span> ({found.scope} scope
      {SOURCES[found.source]})
    </>
  );
}

export function FormFooter({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-wrap items-end gap-3 rounded-b-lg border-t bg-sunken/50 px-4 py-3">{children}</div>;
}

/**
 * A form that also sends the values stored at render time, so that only real edits are saved and newer changes are not
 * overwritten.
 */
export function SettingsForm({
  view,
  save,
  label,
  children,
}: ScopeProps & { label: string; children: ReactNode }): ReactNode {
  const seen = Object.fromEntries(Object.entries(view.fields).map(([key, { stored }]) => [key, stored]));
  return (
    <Card>
      <ActionForm action={save} label={label} values={{ seen: JSON.stringify(seen) }}>
        <fieldset disabled={!view.mayEdit} className="min-w-0">
          {children}
        </fieldset>
        {view.mayEdit && (
          <FormFooter>
            <div className="flex min-h-8 min-w-0 flex-1 items-center">
              <Outcome marked />
            </div>
            <Submit tone="primary">Save</Submit>
          </FormFooter>
        )}
      </ActionForm>
    </Card>
  );
}
