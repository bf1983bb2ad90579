import { Square } from "lucide-react";
import type { ReactNode } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { Button } from "../ui/button.tsx";

export const CANNOT_CONTROL_MESSAGE =
  "Only the requester, or someone with the runs:write grant, can steer or stop this run.";

export function StopButtons({
  id,
  canControl,
  stopping,
}: {
  id: string;
  canControl: boolean;
  stopping?: boolean;
}): ReactNode {
  const title = (what: string): string => (canControl ? what : CANNOT_CONTROL_MESSAGE);
  return (
    <ButtonsForm action={runCommand} values={{ command: "runs.stop", id }} className="justify-end">
      <Button
        size="small"
        name="mode"
        value="soft"
        disabled={!canControl || stopping}
        title={title(stopping ? "The model is writing up" : "Let the model write up, then stop")}
      >
        <Square className="size-2.5 fill-current" />
        {stopping ? "Stopping…" : "Stop"}
      </Button>
      <Button
        size="small"
        tone="danger"
        name="mode"
        value="hard"
        disabled={!canControl}
        title={title("Stop at once, with no write-up")}
      >
        Stop now
      </Button>
    </ButtonsForm>
  );
}
