import type { ComponentProps, ReactNode } from "react";
import { type PlainCommand, runCommand } from "#app/(dashboard)/actions.ts";
import { RowActions, type RowOutcome } from "../list/row-actions.tsx";
import { Button } from "../ui/button.tsx";
import { ButtonsForm } from "./buttons.tsx";

interface Props extends ComponentProps<typeof Button> {
  run: PlainCommand;
  input: Record<string, string>;
  /** A confirmation question, for actions that cannot be undone. */
  confirm?: string;
}

/** The label that a row shows after the command has removed it from its list. */
const OUTCOMES: Partial<Record<PlainCommand, RowOutcome>> = {
  "inbox.approve": { text: "Approved", tone: "good" },
  "inbox.reject": { text: "Rejected" },
  "inbox.dismiss": { text: "Dismissed" },
  "memory.forget": { text: "Forgotten" },
  "handoff.delete": { text: "Deleted" },
  "clients.revoke": { text: "Revoked" },
  "grants.revoke": { text: "Revoked" },
  "tokens.revoke": { text: "Revoked" },
  "schedules.remove": { text: "Removed" },
  "connectors.remove": { text: "Removed" },
  "repos.remove": { text: "Removed" },
  "budgets.unset": { text: "Reset" },
};

/** A button that runs a command on one row. */
export function CommandButton({ run, input, confirm, ...button }: Props): ReactNode {
  return (
    <RowActions>
      <ButtonsForm
        once={run === "schedules.run"}
        outcome={OUTCOMES[run]}
        action={runCommand}
        values={{ ...input, command: run }}
        confirm={confirm}
        className="justify-end"
      >
        <Button size="small" {...button} />
      </ButtonsForm>
    </RowActions>
  );
}
