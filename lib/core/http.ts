import type { ServerResponse } from "node:http";
import { AppError, isAppError, statusOf } from "./errors.ts";
import { log } from "./log.ts";
import { toOutageError } from "./outage.ts";
import { readLimited } from "./read-limited.ts";

/** Converts any error to one that is safe to show. The details of an unexpected error go only to the log. */
export function toAppError(error: unknown): AppError {
  if (isAppError(error)) return error;
  if (error instanceof Error && error.name === "AbortError")
    return new AppError("unavailable", "The request was cancelled.");
  const outage = toOutageError(error);
  if (outage) return outage;
  log.error({ err: error }, "unexpected error");
  return new AppError("internal", "Something went wrong on the server. Its log has the details.");
}

export function errorResponse(error: unknown): Response {
  const appError = toAppError(error);
  const headers = appError.code === "rate_limited" ? { "retry-after": "60" } : undefined;
  return Response.json(
    { error: { code: appError.code, message: appError.message } },
    { status: statusOf(appError), headers },
  );
}

export function respondJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

export function bearerToken(headers: Headers): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

export const MIB = 1024 * 1024;

/** Room for a request with all its images. */
export const MAX_COMMAND_BYTES = 48 * MIB;

/** The parts of a request that its body is read from. */
export interface RequestBody {
  headers: Headers;
  body: AsyncIterable<Uint8Array> | null;
}

export async function readBody(request: RequestBody, limit: number): Promise<Buffer> {
  const tooLarge = (): AppError => new AppError("too_large", `The request is larger than ${limit / MIB} MiB.`);
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge();
  const { bytes, exceeded } = await readLimited(request.body, limit);
  if (exceeded) throw tooLarge();
  return bytes;
}

export function parseJson(body: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(body).trim() || "{}");
  } catch (error) {
    throw new AppError("invalid", `The body is not JSON: ${(error as Error).message}`);
  }
}
