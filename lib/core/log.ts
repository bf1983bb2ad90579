import { destination, type Logger, pino } from "pino";

export const log: Logger = pino(
  { level: process.env.LOG_LEVEL || "warn", base: undefined },
  destination({ dest: 2, sync: true }),
);

/** For work that nobody waits for: `work().catch(logged("what it was"))`. */
export function logged(what: string): (error: unknown) => void {
  return (error) => log.error({ err: error }, what);
}
