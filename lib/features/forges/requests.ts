// What the adapters share: how a forge's refusals become errors, and how its rate limits are kept.
import { createHmac, hash, timingSafeEqual } from "node:crypto";
import { AppError, messageOf } from "#core/errors.ts";
import { hasFields } from "#core/fields.ts";

export const REQUEST_TIMEOUT_MS = 60_000;

/** When each exceeded rate limit resets. A forge may ban clients that keep sending requests. */
const limitedUntil = new Map<string, number>();

export interface Caller {
  /** The forge's title. */
  title: string;
  /** The environment variable to name in the error if the forge rejects the credential. */
  credential: string;
  /** Requests with the same value share a rate limit. */
  quota: string;
}

export interface Failure {
  method: string;
  url: string;
  reason: string;
  /** Undefined if no response came. */
  status?: number;
  header(name: string): string | undefined;
}

function rateLimitResetTime({ status, reason, header }: Failure): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const seconds = Number(header("retry-after"));
  if (seconds) return Date.now() + seconds * 1000;
  if (header("x-ratelimit-remaining") === "0") return Number(header("x-ratelimit-reset")) * 1000;
  return status === 429 || /rate limit/i.test(reason) ? Date.now() + 60_000 : undefined;
}

function rateLimitError(title: string, until: number): AppError {
  const minutes = Math.max(1, Math.ceil((until - Date.now()) / 60_000));
  return new AppError("rate_limited", `${title}'s rate limit is reached. Try again in ${minutes} min.`);
}

export function requireQuota({ title, quota }: Caller): void {
  const until = limitedUntil.get(quota) ?? 0;
  if (until > Date.now()) throw rateLimitError(title, until);
  limitedUntil.delete(quota);
}

/** Returns the error for a failed request. If it met a rate limit, `requireQuota` throws until that resets. */
export function toForgeError({ title, credential, quota }: Caller, failure: Failure): AppError {
  const until = rateLimitResetTime(failure);
  if (until) {
    limitedUntil.set(quota, until);
    return rateLimitError(title, until);
  }
  const { status, method, url } = failure;
  const reason = failure.reason.slice(0, 500);
  const writeWarning = method === "GET" ? "" : " The change may have been made: check before you repeat it.";
  if (!status) return new AppError("unavailable", `Cannot reach ${title}: ${reason}.${writeWarning}`);
  if (status === 401) return new AppError("setup", `${title} rejected ${credential}: ${reason}`);
  if (status === 403) return new AppError("forbidden", `${title} refused: ${reason}`);
  if (status === 404 || status === 410)
    return new AppError("not_found", `${title} has no ${new URL(url).pathname}, or ${credential} may not see it.`);
  if (status < 500) return new AppError("invalid", `${title} refused: ${reason}`);
  return new AppError("unavailable", `${title} answered ${status}.${writeWarning}`);
}

async function reasonOf(response: Response): Promise<string> {
  const body: unknown = await response.json().catch(() => undefined);
  const reason = (hasFields(body) && (body.message ?? body.error_description ?? body.error)) || response.statusText;
  return typeof reason === "string" ? reason : JSON.stringify(reason);
}

/** Returns a `fetch` that throws for any failure. It never retries, because a write may have taken effect. */
export function forgeFetch(caller: Caller, signal?: AbortSignal): typeof fetch {
  return async (input, init) => {
    requireQuota(caller);
    const request = { url: String(input), method: init?.method ?? "GET" };
    const signals = [AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...(signal ? [signal] : [])];
    const response = await fetch(input, { ...init, signal: AbortSignal.any(signals) }).catch((error) => {
      signal?.throwIfAborted();
      throw toForgeError(caller, { ...request, reason: messageOf(error.cause ?? error), header: () => undefined });
    });
    if (response.ok) return response;
    const header = (name: string): string | undefined => response.headers.get(name) ?? undefined;
    throw toForgeError(caller, { ...request, status: response.status, reason: await reasonOf(response), header });
  };
}

export function isSameSecret(given: string | null | undefined, expected: string): boolean {
  return timingSafeEqual(hash("sha256", given ?? "", "buffer"), hash("sha256", expected, "buffer"));
}

export function hasValidSignature(signature: string | null, body: string, secret: string): boolean {
  return isSameSecret(signature?.replace(/^sha256=/, ""), createHmac("sha256", secret).update(body).digest("hex"));
}
