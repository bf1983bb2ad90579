import type { ReactNode } from "react";
import { subjectOf } from "#core/call-line.ts";
import { callKey, ofType, type RunEvent } from "#core/events.ts";
import { Card } from "../ui/card.tsx";
import { Markdown } from "../ui/markdown.tsx";

interface CallProps {
  call: RunEvent<"tool_call">;
  result?: RunEvent<"tool_result">;
  refusal?: RunEvent<"tool_refused">;
}

function ToolCard({ call, result, refusal }: CallProps): ReactNode {
  return (
    <Card className="overflow-hidden font-mono text-xs">
      <p className="flex gap-2 px-3 py-2">
        <b>{call.tool}</b>
        <span className="grow truncate">{subjectOf(call.input)}</span>
        <span className={refusal ? "text-bad" : "text-muted"}>{call.decision}</span>
      </p>
      {refusal && <p className="border-t px-3 py-2 text-bad">{refusal.reason}</p>}
      {result && (
        <pre className="wrap-anywhere whitespace-pre-wrap border-t bg-sunken px-3 py-2">
          {result.details?.diff || result.output}
        </pre>
      )}
    </Card>
  );
}

export function Steps({ events }: { events: RunEvent[] }): ReactNode {
  const results = new Map(ofType(events, "tool_result").map((event) => [callKey(event), event]));
  const refusals = new Map(ofType(events, "tool_refused").map((event) => [callKey(event), event]));
  const steps = Map.groupBy([...ofType(events, "text"), ...ofType(events, "tool_call")], ({ step }) => step);
  return (
    <ol className="space-y-4">
      {[...steps]
        .sort(([, a], [, b]) => (a[0]?.seq ?? 0) - (b[0]?.seq ?? 0))
        .map(([step, parts]) => (
          <li key={step} className="space-y-2">
            {parts.map((part) =>
              part.type === "text" ? (
                <Markdown key={part.seq} text={part.text} />
              ) : (
                <ToolCard
                  key={part.seq}
                  call={part}
                  result={results.get(callKey(part))}
                  refusal={refusals.get(callKey(part))}
                />
              ),
            )}
          </li>
        ))}
    </ol>
  );
}
