import { Eye, Lock } from "lucide-react";
import type { ReactNode } from "react";
import { describeViewers } from "#core/viewers.ts";
import type { RunView } from "#engine/runs/view.ts";

/** Tells someone who is about to write in a channel's thread who will read it. */
export function Viewers({ run }: { run: RunView }): ReactNode {
  const text = describeViewers(run);
  return (
    text && (
      <p className="wrap-anywhere flex items-center gap-1.5 bg-page px-1 pt-1.5 text-muted text-xs *:[svg]:size-3">
        {run.isChannelPrivate ? <Lock /> : <Eye />}
        {text}
      </p>
    )
  );
}
