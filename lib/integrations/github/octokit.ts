import { App, Octokit as Base, type RequestError } from "octokit";
import { unlessAborted } from "#core/abort.ts";
import { AppError, isAppError, messageOf } from "#core/errors.ts";

const TIMEOUT_MS = 60_000;
/** Code search's rate limit resets every minute, and Octokit waits one second longer. */
const MAX_WAIT_SECONDS = 65;
const MAX_RETRIES = 2;

/** Whether to wait for a rate limit and retry. GitHub ignored the limited request, so a write is safe to retry too. */
const shouldRetry = (seconds: number, _request: unknown, _octokit: unknown, retries: number): boolean =>
  seconds <= MAX_WAIT_SECONDS && retries < MAX_RETRIES;

/** When each exceeded rate limit resets, keyed by credential. GitHub may ban clients that keep sending requests. */
const rateLimitedUntil = new Map<string, number>();

function rateLimitResetTime({ status, response, message }: RequestError): number | undefined {
  if (!response || (status !== 403 && status !== 429)) return undefined;
  const { headers } = response;
  if (headers["retry-after"]) return Date.now() + Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0") return Number(headers["x-ratelimit-reset"]) * 1000;
  return status === 429 || /rate limit/i.test(message) ? Date.now() + 60_000 : undefined;
}

function rateLimitError(until: number): AppError {
  const minutes = Math.max(1, Math.ceil((until - Date.now()) / 60_000));
  return new AppError("rate_limited", `GitHub's rate limit is reached. Try again in ${minutes} min.`);
}

function toGitHubError(error: RequestError, credential: string): AppError {
  const { status, response, request } = error;
  const writeWarning = request?.method === "GET" ? "" : " The change may have been made: check before you repeat it.";
  if (!response) return new AppError("unavailable", `Cannot reach GitHub: ${messageOf(error)}.${writeWarning}`);
  const reason = error.message.replace(/ - https:\/\/\S+$/, "").slice(0, 500);
  if (status === 401) return new AppError("setup", `GitHub rejected ${credential}: ${reason}`);
  if (status === 403) {
    const needed = response.headers["x-accepted-github-permissions"];
    return new AppError(
      "forbidden",
      `GitHub refused: ${reason}${needed ? ` (it needs the permission ${needed})` : ""}`,
    );
  }
  if (status === 404 || status === 410)
    return new AppError(
      "not_found",
      `GitHub has no ${new URL(request.url).pathname}, or ${credential} may not see it.`,
    );
  if (status < 500) return new AppError("invalid", `GitHub refused: ${reason}`);
  return new AppError("unavailable", `GitHub answered ${status}.${writeWarning}`);
}

export interface Connection {
  baseUrl: string;
  /** The environment variable to name in the error if GitHub rejects the credential. */
  credential: string;
  signal?: AbortSignal;
  onRejected?(): void;
}

function octokitFor({ baseUrl, credential, signal, onRejected }: Connection, holder: string): typeof Base {
  const withAppErrors = (octokit: Pick<Base, "hook">): undefined =>
    void octokit.hook.wrap("request", async (send, options) => {
      const limit = `${baseUrl} ${holder} ${options.url.includes("/search/") ? "search" : "core"}`;
      const resetsAt = rateLimitedUntil.get(limit) ?? 0;
      if (resetsAt > Date.now()) throw rateLimitError(resetsAt);
      rateLimitedUntil.delete(limit);
      // A write that ends in a server error may still have taken effect, so it is never retried.
      if (options.method !== "GET") options.request = { ...options.request, retries: 0 };
      // Octokit ignores the signal while it waits to retry or throttle.
      return unlessAborted(Promise.resolve(send(options)), signal).catch((error) => {
        if (isAppError(error) || signal?.aborted) throw error;
        if (error.status === 401) onRejected?.();
        const until = rateLimitResetTime(error);
        if (until) rateLimitedUntil.set(limit, until);
        throw until ? rateLimitError(until) : toGitHubError(error, credential);
      });
    });
  const timed: typeof fetch = (url, init) =>
    fetch(url, { ...init, signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]) });
  return Base.plugin(withAppErrors).defaults({
    baseUrl,
    userAgent: "switchboard",
    request: { fetch: timed },
    retry: { retries: MAX_RETRIES, doNotRetry: [400, 401, 403, 404, 405, 409, 410, 422, 429, 451] },
    // Keep writes one second apart, as GitHub asks. By default, Octokit would space comments three seconds apart.
    throttle: { onRateLimit: shouldRetry, onSecondaryRateLimit: shouldRetry, triggersNotification: () => false },
  }) as typeof Base;
}

export function withToken(connection: Connection, token?: string): Base {
  return new (octokitFor(connection, token ?? "anonymous"))({ auth: token });
}

export function asApp(connection: Connection, appId: string, privateKey: string): Base {
  return new App({ appId, privateKey, Octokit: octokitFor(connection, appId) }).octokit as Base;
}
