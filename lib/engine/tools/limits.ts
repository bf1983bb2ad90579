// The tools' limits. Hosts import this file too, so that the descriptions give the figures that the tools use.

/** The most output that one call returns. */
export const MAX_BYTES = 36_000;
export const MAX_LINES = 1900;

export const DEFAULT_FOUND_FILES = 1000;

const DEFAULT_COMMAND_MS = 10 * 60_000;

/** Returns how long a command may run. A request for 0 gets the longest time that is allowed. */
export function commandTimeoutMs(requestedMs: number | undefined, maxMinutes: number): number {
  const maxMs = maxMinutes * 60_000;
  return Math.min(requestedMs === 0 ? maxMs : (requestedMs ?? DEFAULT_COMMAND_MS), maxMs);
}
