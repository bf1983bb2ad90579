import type { ReactNode } from "react";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import type { FormAction } from "../form/state.ts";
import { Card } from "../ui/card.tsx";
import { Section } from "../ui/section.tsx";
import { fieldOf, type SettingsView } from "./settings-form.tsx";

export function ClearAll({ view, clear }: { view: SettingsView; clear: FormAction }): ReactNode {
  const confirm = fieldOf(view, "instructions").stored ? "This also deletes the instructions. Clear all?" : undefined;
  return (
    <Section title="Start over">
      <Card>
        <ActionForm
          action={clear}
          label="Clear settings"
          confirm={confirm}
          className="flex flex-wrap items-center gap-3 px-4 py-3"
        >
          <p className="min-w-48 flex-1 text-muted">
            Drop every setting made here or by command. What config.yaml says stays.
          </p>
          <Outcome />
          <Submit tone="danger">Clear all</Submit>
        </ActionForm>
      </Card>
    </Section>
  );
}
