import { GitPullRequestArrow } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { buttonClass } from "#components/ui/button.tsx";
import { Children } from "#components/workflow/children.tsx";
import { Review } from "#components/workflow/review.tsx";
import type { RunView } from "#engine/runs/view.ts";

export async function WorkflowPanel({ run }: { run: RunView }): Promise<ReactNode> {
  const { isShip, children, pull, review } = await call("runs.workflow", { id: run.id });
  if (!pull && !review && children.length === 0) return null;
  return (
    <div className="space-y-4">
      {pull && (
        <a className={buttonClass({ size: "small" })} href={pull.url} rel="noreferrer">
          <GitPullRequestArrow />
          {`Pull request #${pull.number}`}
        </a>
      )}
      {children.length > 0 && <Children runs={children} inRounds={isShip} />}
      {review && <Review review={review} isLive={!run.endedAt} />}
    </div>
  );
}
