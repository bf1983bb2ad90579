import type { Usage } from "#core/events.ts";
import type { RunView } from "#engine/runs/view.ts";
import { formatCost, formatNumber, modelLabel } from "../ui/format.ts";

export const totalTokens = ({ input, output, cacheRead, cacheWrite }: Usage): number =>
  input + output + cacheRead + cacheWrite;

export function describeUsage({ input, output, cacheRead, cacheWrite }: Usage): string {
  return `${formatNumber(input)} in, ${formatNumber(output)} out, ${formatNumber(cacheRead)} read from the cache, ${formatNumber(cacheWrite)} written to it`;
}

/** Nothing for a run that has called no model, such as `ship`, whose children's work would read as free. */
export function spentBy({ usage, model }: RunView): { model?: string; cost?: string } {
  return usage.modelCalls > 0 ? { model: modelLabel(model), cost: formatCost(usage) } : {};
}
