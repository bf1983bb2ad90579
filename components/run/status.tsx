import {
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleStop,
  CircleX,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Status } from "#core/constants.ts";

const STYLES: Record<Status, [LucideIcon, string]> = {
  queued: [CircleDashed, "text-muted"],
  running: [LoaderCircle, "text-live"],
  waiting: [CirclePause, "text-warn"],
  succeeded: [CircleCheck, "text-good"],
  failed: [CircleX, "text-bad"],
  stopped: [CircleStop, "text-muted"],
};

/** Each status has its own icon, so that colour is never the only indicator. */
export function StatusIcon({ status, labelled }: { status: Status; labelled?: boolean }): ReactNode {
  const [Icon, colour] = STYLES[status];
  return (
    <Icon
      {...(labelled && { role: "img", "aria-label": status })}
      className={`${colour} ${status === "running" ? "motion-safe:animate-spin" : ""}`}
    />
  );
}

export function StatusBadge({ status }: { status: Status }): ReactNode {
  return (
    <span className={`inline-flex items-center gap-1.5 font-medium capitalize ${STYLES[status][1]}`}>
      <StatusIcon status={status} />
      {status}
    </span>
  );
}
