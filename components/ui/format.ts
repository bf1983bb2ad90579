import { DEMO_MODEL } from "#core/constants.ts";

const whole = new Intl.NumberFormat("en-US");
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

export const formatNumber = (value: number): string => whole.format(value);

/** Formats a number in short form, such as `12.4K`. */
export const formatCompact = (value: number): string => compact.format(value);

/** Formats a count with its noun, such as `1 run` or `1,200 runs`. */
export function plural(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`;
}

const UNITS = [
  ["y", 365 * 86_400_000],
  ["mo", 30 * 86_400_000],
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
] as const;

/** Formats a time relative to now, such as `5m ago` or `in 2h`. */
export function formatRelative(at: number, now: number): string {
  const distance = Math.abs(at - now);
  const unit = UNITS.find(([, ms]) => distance >= ms);
  if (!unit) return at - now > 5000 ? "in under 1m" : "just now";
  // Future times are rounded, because an expiry set to 90 days is already slightly less when it is shown.
  const amount = `${(at > now ? Math.round : Math.floor)(distance / unit[1])}${unit[0]}`;
  return at > now ? `in ${amount}` : `${amount} ago`;
}

export function modelLabel(model: string): string {
  return model === DEMO_MODEL ? "scripted demo model" : model;
}

/** `repo` is set only for a pull request outside the run's main repo. */
export function pullLabel({ number, repo }: { number: number; repo?: string }): string {
  return `Pull request #${number}${repo ? ` in ${repo}` : ""}`;
}
