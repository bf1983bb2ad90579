import { formatCost } from "#core/cost.ts";
import type { Usage } from "#core/events.ts";
import type { RunView } from "#engine/runs/view.ts";
import { formatNumber, modelLabel } from "../ui/format.ts";

export const totalTokens = ({ input, output, cacheRead, cacheWrite }: Usage): number =>
  input + output + cacheRead + cacheWrite;

export function describeUsage({ input, output, cacheRead, cacheWrite }: Usage): string {
  return `${formatNumber(input)} in, ${formatNumber(output)} out, ${formatNumber(cacheRead)} read from the cache, ${formatNumber(cacheWrite)} written to it`;
}

/**
 * Returns a run's model and cost labels. A run that called no model, such as `ship`, gets none, because its children's
 * work would appear to be free.
 */
export function usageLabels({ usage, model }: RunView): { model?: string; cost?: string } {
  return usage.modelCalls > 0 ? { model: modelLabel(model), cost: formatCost(usage) } : {};
}
