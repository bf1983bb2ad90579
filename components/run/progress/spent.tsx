"use client";

import type { ReactNode } from "react";
import { formatCost } from "#core/cost.ts";
import { formatCompact } from "../../ui/format.ts";
import { describeUsage, totalTokens } from "../usage.ts";
import { useProgress } from "./context.tsx";

export function Tokens(): ReactNode {
  const { usage } = useProgress();
  return (
    <span title={describeUsage(usage)} className="truncate">
      {formatCompact(totalTokens(usage))}
      {totalTokens(usage) > 0 && (
        <span className="ml-2 text-muted text-xs max-xl:hidden">{`${formatCompact(usage.output)} out, ${formatCompact(usage.cacheRead)} cached`}</span>
      )}
    </span>
  );
}

export function Cost(): ReactNode {
  return formatCost(useProgress().usage);
}
