import { ChevronRight } from "lucide-react";
import { memo, type ReactNode, use } from "react";
import { costOfCall, formatCost } from "#core/cost.ts";
import { Badge } from "../../ui/badge.tsx";
import { Card } from "../../ui/card.tsx";
import { formatCompact, formatDuration } from "../../ui/format.ts";
import { Markdown } from "../../ui/markdown.tsx";
import { AskingCard } from "../calls/asking.tsx";
import { CallCard } from "../calls/card.tsx";
import { describeUsage, totalTokens } from "../usage.ts";
import { StepsContext } from "./context.ts";
import type { Step } from "./items.ts";
import { Row } from "./row.tsx";

export function Folded({ label, children }: { label: ReactNode; children: ReactNode }): ReactNode {
  return (
    <details open={use(StepsContext).unfolded} className="group/folded text-muted">
      <summary className="flex min-h-6 w-fit items-center gap-1 rounded hover:text-ink">
        {label}
        <ChevronRight className="size-3 transition-transform group-open/folded:rotate-90" />
      </summary>
      <div className="wrap-anywhere mt-1 whitespace-pre-wrap border-l-2 pl-3">{children}</div>
    </details>
  );
}

function StepBody({ step }: { step: Step }): ReactNode {
  const { seq, thinking, text, streaming, calls, modelCall } = step;
  const cost = modelCall && (
    <p title={`${describeUsage(modelCall.usage)}. The model took ${formatDuration(modelCall.ms)}.`}>
      {`${formatCompact(totalTokens(modelCall.usage))} tok`}
      <br />
      {formatCost(costOfCall(modelCall))}
    </p>
  );
  const dot = (
    <span
      className={`size-1.75 rounded-full ${streaming ? "bg-live motion-safe:animate-pulse" : "border-[1.5px] border-current opacity-70"}`}
    />
  );
  return (
    <Row seq={seq} anchored={seq !== calls[0]?.event.seq} low={!thinking && !text} icon={dot} aside={cost}>
      {step.orphaned && <Badge>subagent</Badge>}
      {thinking && <Folded label={streaming === "thinking" ? "Thinking…" : "Thinking"}>{thinking}</Folded>}
      {text && (
        <div className="pt-px" aria-busy={streaming === "text"}>
          <Markdown text={text} />
        </div>
      )}
      {calls.length > 0 && (
        <Card className="divide-y overflow-clip">
          {calls.map((call) =>
            call.asked?.kind ? (
              <AskingCard key={call.event.seq} call={call} id={call.asked.approval} kind={call.asked.kind} />
            ) : (
              <CallCard key={call.event.seq} call={call}>
                {call.steps.length > 0 && (
                  <ol aria-label="Subagent" className="border-t bg-page px-2 pt-3">
                    {call.steps.map((item) => item.kind === "step" && <StepRow key={item.key} step={item} />)}
                  </ol>
                )}
              </CallCard>
            ),
          )}
        </Card>
      )}
    </Row>
  );
}

export const StepRow: (props: { step: Step }) => ReactNode = memo(
  StepBody,
  ({ step: last }, { step }) =>
    last.version === step.version && last.seq === step.seq && last.modelCall === step.modelCall,
);
