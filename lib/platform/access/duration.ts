const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^(\d{1,5}(?:\.\d{1,2})?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)$/;

/**
 * Parses a duration such as `90m`, `1.5h` or `30 days` into milliseconds. Returns undefined if it is invalid or zero.
 */
export function parseDurationMs(text: string): number | undefined {
  const [, amount, unit = ""] = DURATION.exec(text.trim().toLowerCase()) ?? [];
  return Number(amount) * (UNIT_MS[unit.charAt(0)] ?? 0) || undefined;
}
