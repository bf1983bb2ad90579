import type { ReactNode } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import { SelectControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";

export function ErasePerson({ name }: { name: string }): ReactNode {
  return (
    <ActionForm
      action={runCommand}
      label={`Erase ${name}`}
      values={{ command: "users.erase", name }}
      confirm={`Erase ${name}, with their threads, memories, schedules and settings? This cannot be undone.`}
      outcome={{ text: "Erased" }}
      className="hidden flex-wrap items-end gap-2 border-t bg-sunken/50 p-4 [li:has(details[open])>&]:flex"
    >
      <SelectControl
        name="shared"
        label="Threads shared with others"
        blank="Ask if there are any"
        options={{ delete: "Delete them whole", keep: "Keep them" }}
      />
      <Submit tone="danger">Erase their data</Submit>
      <Outcome />
    </ActionForm>
  );
}
