import { AppError } from "./errors.ts";

const DISK_FULL = /\bENOSPC\b|\bEDQUOT\b|No space left on device|\b53100\b/;

/** Each database library reports a lost connection with its own message, and most drop the error code. */
const DATABASE_LOST =
  /\b(57P0[123]|25P03|0800[0-6]|P100[12]|P1017|P2024)\b|terminating connection|Connection terminated|connection error and is not queryable|timeout exceeded when trying to connect|database system is|reach database server|Server has closed the connection/;

/** Any socket can raise these codes, so they count only when they come from the database client. */
const SOCKET_LOST = /\b(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT)\b/;
const DATABASE_CLIENT = /Prisma|node_modules\/pg/;

const wordsOf = (error: Error): string => `${(error as { code?: unknown }).code} ${error.message}`;

/** Whether an error means that the database could not be reached. A statement that was under way may have committed. */
export function isDatabaseLost(error: unknown): boolean {
  if (!(error instanceof Error) || error.name === "AppError") return false;
  const words = wordsOf(error);
  if (DATABASE_LOST.test(words) || (SOCKET_LOST.test(words) && DATABASE_CLIENT.test(error.stack ?? ""))) return true;
  return isDatabaseLost(error.cause);
}

/** Returns an error to show if the cause is a temporary outage: a full disk or an unreachable database. */
export function toOutageError(error: unknown): AppError | undefined {
  if (!(error instanceof Error) || error.name === "AppError") return undefined;
  if (DISK_FULL.test(wordsOf(error)))
    return new AppError("unavailable", "The disk is full. Free some space on the server. It needs no restart.");
  if (isDatabaseLost(error))
    return new AppError(
      "unavailable",
      "The database cannot be reached. Switchboard goes on by itself once it is back.",
    );
  return toOutageError(error.cause);
}
