import { CornerLeftUp, GitPullRequestArrow } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { ButtonLink, buttonClass } from "#components/ui/button.tsx";
import { Children } from "#components/workflow/children.tsx";
import { Review } from "#components/workflow/review.tsx";
import type { RunView } from "#runs/view.ts";

export async function WorkflowPanel({ run }: { run: RunView }): Promise<ReactNode> {
  const { isShip, parent, children, pull, review } = await call("runs.workflow", { id: run.id });
  if (!parent && !pull && !review && children.length === 0) return null;
  return (
    <div className="space-y-4">
      {(parent || pull) && (
        <div className="flex flex-wrap gap-2">
          {parent && (
            <ButtonLink size="small" href={`/runs/${parent.id}`}>
              <CornerLeftUp />
              {`Part of a ${parent.agent} run`}
            </ButtonLink>
          )}
          {pull && (
            <a className={buttonClass({ size: "small" })} href={pull.url} rel="noreferrer">
              <GitPullRequestArrow />
              {`Pull request #${pull.number}`}
            </a>
          )}
        </div>
      )}
      {children.length > 0 && <Children runs={children} inRounds={isShip} />}
      {review && <Review review={review} isLive={!run.endedAt} />}
    </div>
  );
}
