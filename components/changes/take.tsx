import type { ReactNode } from "react";
import { CopyButton } from "../ui/copy-button.tsx";

/** The ways to take a run's work further: a local checkout, or a pull request in each repo. */
export function TakeChanges({ id }: { id: string }): ReactNode {
  const pull = `switchboard runs pull ${id}`;
  return (
    <div className="flex min-w-0 flex-wrap items-center gap-1.5">
      <span className="flex h-7 min-w-0 items-center gap-1 rounded-md border bg-sunken pl-2">
        <code className="max-w-56 select-all truncate font-mono text-muted text-xs">{pull}</code>
        <CopyButton text={pull} label="Copy the command that pulls this branch" />
      </span>
    </div>
  );
}
