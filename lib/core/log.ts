import { isatty } from "node:tty";
import { destination, type Logger, pino, stdTimeFunctions } from "pino";

let mask = (line: string): string => line;

/** An error from a library may quote a credential, so each line passes through this. */
export function maskLogWith(given: (line: string) => string): void {
  mask = given;
}

const isService = process.argv[2] === "start" && !isatty(2);

export const log: Logger = pino(
  {
    level: process.env.LOG_LEVEL?.trim().toLowerCase() || (isService ? "info" : "warn"),
    base: undefined,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    hooks: { streamWrite: (line) => mask(line) },
  },
  destination({ dest: 2, sync: true }),
);

/** For work that nobody waits for: `work().catch(logged("what it was"))`. */
export function logError(what: string): (error: unknown) => void {
  return (error) => log.error({ err: error }, what);
}
