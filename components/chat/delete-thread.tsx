import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { deleteThread } from "#app/(dashboard)/actions.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { Button } from "../ui/button.tsx";

export function DeleteThread({ id, live }: { id: string; live: boolean }): ReactNode {
  return (
    <ButtonsForm
      action={deleteThread}
      values={{ id }}
      confirm="Delete this thread, with its records and any work that was not pushed? This cannot be undone."
      className="justify-end"
    >
      <Button
        tone="quiet"
        size="icon"
        disabled={live}
        aria-label="Delete thread"
        title={live ? "Stop its run before you delete this thread" : "Delete thread"}
      >
        <Trash2 />
      </Button>
    </ButtonsForm>
  );
}
