import { AppError } from "./errors.ts";
import { asFields } from "./fields.ts";

const DISK_FULL_CODES = /^(ENOSPC|EDQUOT|53100)$/;

/** PostgreSQL's codes, then Prisma's, then those of Prisma's driver adapter. */
const DATABASE_LOST_CODES =
  /^(57P0[1235]|25P0[34]|0800[0-6]|P100[12]|P1017|P2024|DatabaseNotReachable|ConnectionClosed|SocketTimeout)$/;

/** Any socket can raise these codes, so they count only when they come from the database client. */
const SOCKET_LOST_CODES = /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT)$/;

/** Another program's failure, or a crash of the embedded database, reaches us only as text. */
const DISK_FULL_MESSAGE = /No space left on device|Disk quota exceeded|\b(ENOSPC|EDQUOT):/i;

/** `pg` gives these errors of its own neither a code nor a class. */
const DATABASE_LOST_MESSAGE =
  /Connection terminated|connection error and is not queryable|timeout exceeded when trying to connect/;

/** PgBouncer gives all its errors the code of a protocol violation, so only their text tells them apart. */
const POOLER_LOST_MESSAGE =
  /server conn crashed|server login has been failing|pgbouncer cannot connect|query_wait_timeout|client_login_timeout/;

/** Whether an error has one of the codes, either itself or in the driver's error that Prisma wraps. */
function hasCode(error: Error, codes: RegExp): boolean {
  const { code, meta } = asFields(error);
  const { originalCode, kind } = asFields(asFields(asFields(meta).driverAdapterError ?? error).cause);
  return [code, originalCode, kind].some((value) => codes.test(String(value)));
}

export const isDiskFull = (error: unknown): boolean =>
  error instanceof Error && (hasCode(error, DISK_FULL_CODES) || DISK_FULL_MESSAGE.test(error.message));

/** Rethrows an error of `pg` with a mark, because `pg` passes a socket's errors on as they are. */
export function throwFromDatabase(error: Error): never {
  throw Object.assign(error, { fromDatabase: true });
}

/** Whether an error means that the database could not be reached. A statement that was under way may have committed. */
export function isDatabaseLost(error: unknown): boolean {
  if (!(error instanceof Error) || error.name === "AppError") return false;
  if (hasCode(error, DATABASE_LOST_CODES) || DATABASE_LOST_MESSAGE.test(error.message)) return true;
  if (hasCode(error, /^08P01$/) && POOLER_LOST_MESSAGE.test(error.message)) return true;
  if (hasCode(error, SOCKET_LOST_CODES) && (error.name.startsWith("Prisma") || "fromDatabase" in error)) return true;
  return isDatabaseLost(error.cause);
}

/** Returns an error to show if the cause is a temporary outage: a full disk or an unreachable database. */
export function toOutageError(error: unknown): AppError | undefined {
  if (!(error instanceof Error) || error.name === "AppError") return undefined;
  if (isDiskFull(error))
    return new AppError("unavailable", "The disk is full. Free some space on the server. It needs no restart.");
  if (isDatabaseLost(error))
    return new AppError(
      "unavailable",
      "The database cannot be reached. Switchboard goes on by itself once it is back.",
    );
  return toOutageError(error.cause);
}
