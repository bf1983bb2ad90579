import { GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { type Delivery, deliveryCounts, hasUndeliveredWork, type RunResult } from "#core/delivery.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { ExternalLink } from "../ui/markdown.tsx";
import { Notice } from "../ui/notice.tsx";
import { EvidenceCard } from "./evidence.tsx";

function DeliveryLine({ delivery, namesRepo }: { delivery: Delivery; namesRepo: boolean }): ReactNode {
  const { repo, branch, base, pullRequest } = delivery;
  const isIncomplete = hasUndeliveredWork(delivery);
  const colours = isIncomplete ? "border-warn/25 bg-warn/5" : "bg-surface";
  return (
    <div className={`flex flex-wrap items-center gap-x-3 gap-y-1 rounded-lg border px-3 py-2 ${colours}`}>
      <span className="flex min-w-0 items-center gap-1.5">
        <GitBranch className={isIncomplete ? "text-warn" : "text-muted"} />
        {namesRepo && <span className="max-w-32 shrink-0 truncate font-medium">{repo}</span>}
        <span className="truncate font-mono text-xs">{branch}</span>
        <CopyButton text={branch} label="Copy the name of the delivered branch" />
      </span>
      {base && <span className="min-w-0 truncate text-muted">{`based on ${base}`}</span>}
      <span>{deliveryCounts(delivery)}</span>
      {pullRequest && <ExternalLink href={pullRequest.url}>{`Open #${pullRequest.number}`}</ExternalLink>}
    </div>
  );
}

/** Shows the deliveries, evidence and warnings that the server recorded, next to the model's reply. */
export function Result({ deliveries = [], evidence = [], warnings = [] }: Partial<RunResult>): ReactNode {
  const namesRepo = deliveries.length > 1;
  if (deliveries.length + warnings.length === 0) return null;
  return (
    <div data-result className="mt-1 flex flex-col gap-2">
      {deliveries.map((delivery) => (
        <DeliveryLine key={delivery.repo} delivery={delivery} namesRepo={namesRepo} />
      ))}
      {evidence.map((each) => (
        <EvidenceCard key={each.repo} evidence={each} namesRepo={namesRepo} />
      ))}
      {warnings.map((text) => (
        <Notice key={text} tone="warn">
          {text}
        </Notice>
      ))}
    </div>
  );
}
