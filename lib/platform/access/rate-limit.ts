import { AppError } from "#core/errors.ts";

const MINUTE_MS = 60_000;

/** Counts requests by key, and refuses those past the limit. A key's minute starts with its first request. */
export function rateLimiter(now: () => number = Date.now): (key: string, perMinute: number) => void {
  const windows = new Map<string, { ends: number; count: number }>();
  return (key, perMinute) => {
    const current = windows.get(key);
    const window = current && current.ends > now() ? current : { ends: now() + MINUTE_MS, count: 0 };
    windows.set(key, window);
    if (window.count >= perMinute) {
      const seconds = Math.ceil((window.ends - now()) / 1000);
      throw new AppError(
        "rate_limited",
        `That is more than ${perMinute} requests a minute. Try again in ${seconds} s.`,
      );
    }
    window.count += 1;
  };
}
