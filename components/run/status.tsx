import type { ReactNode } from "react";
import type { Status } from "#core/words.ts";

const COLOURS: Record<Status, string> = {
  queued: "text-muted",
  running: "text-live",
  waiting: "text-warn",
  succeeded: "text-good",
  failed: "text-bad",
  stopped: "text-muted",
};

export function StatusBadge({ status }: { status: Status }): ReactNode {
  return (
    <span className={`inline-flex items-center gap-1.5 font-medium ${COLOURS[status]}`}>
      <span className="size-2 rounded-full bg-current" />
      {status}
    </span>
  );
}
