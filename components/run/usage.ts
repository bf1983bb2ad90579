import type { Usage } from "#core/events.ts";
import { formatNumber } from "../ui/format.ts";

export const totalTokens = ({ input, output, cacheRead, cacheWrite }: Usage): number =>
  input + output + cacheRead + cacheWrite;

export function describeUsage({ input, output, cacheRead, cacheWrite }: Usage): string {
  return `${formatNumber(input)} in, ${formatNumber(output)} out, ${formatNumber(cacheRead)} read from the cache, ${formatNumber(cacheWrite)} written to it`;
}
