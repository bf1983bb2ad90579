import { isatty } from "node:tty";
import { destination, type Logger, pino, stdTimeFunctions } from "pino";

let mask = (line: string): string => line;

/** Sets the function that masks each log line, because an error from a library may quote a credential. */
export function maskLogWith(masker: (line: string) => string): void {
  mask = masker;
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

/** Returns an error handler for background work: `work().catch(logError("could not do the work"))`. */
export function logError(what: string): (error: unknown) => void {
  return (error) => log.error({ err: error }, what);
}
