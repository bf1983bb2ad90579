import { deflateRawSync, inflateRawSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { App, Octokit as Base, type RequestError } from "octokit";
import { unlessAborted } from "#core/abort.ts";
import { isAppError } from "#core/errors.ts";
import { type Failure, REQUEST_TIMEOUT_MS, requireQuota, toForgeError } from "#features/forges/requests.ts";

const MAX_WAIT_SECONDS = 65;
const MAX_RETRIES = 2;

/** Whether to wait for a rate limit and retry. GitHub ignored the limited request, so a write is safe to retry too. */
const shouldRetry = (seconds: number, _request: unknown, _octokit: unknown, retries: number): boolean =>
  seconds <= MAX_WAIT_SECONDS && retries < MAX_RETRIES;

/**
 * Responses as JSON, by credential and address. GitHub does not count a request that it answers with "not modified".
 * They are compressed, so that those of a thousand pull requests fit.
 */
const responses = new LRUCache<string, { etag: string; json: Uint8Array }>({
  maxSize: 16_000_000,
  sizeCalculation: ({ json }) => json.length,
});

/** GitHub's own hosts ask for a second between writes. An Enterprise server has no such limit by default. */
const UNSPACED = { key: () => ({ schedule: async () => {} }) };

function toFailure({ status, response, request, message }: RequestError): Failure {
  const header = (name: string): string | undefined => response?.headers[name]?.toString();
  const needed = status === 403 && header("x-accepted-github-permissions");
  const reason = message.replace(/ - https:\/\/\S+$/, "") + (needed ? ` (it needs the permission ${needed})` : "");
  return { method: request?.method, url: request?.url, status: response && status, reason, header };
}

export interface Connection {
  baseUrl: string;
  /** The environment variable to name in the error if GitHub rejects the credential. */
  credential: string;
  signal?: AbortSignal;
  onRejected?(): void;
}

function octokitFor({ baseUrl, credential, signal, onRejected }: Connection, holder: string): typeof Base {
  const caller = { title: "GitHub", credential, quota: `${baseUrl} ${holder}` };
  const withAppErrors = (octokit: Pick<Base, "hook" | "request">): undefined =>
    void octokit.hook.wrap("request", async (send, options) => {
      requireQuota(caller);
      const key = `${holder} ${octokit.request.endpoint.parse(options).url}`;
      const cached = options.method === "GET" ? responses.get(key) : undefined;
      if (cached) options.headers = { ...options.headers, "if-none-match": cached.etag };
      // A write that ends in a server error may still have taken effect, so it is never retried.
      if (options.method !== "GET") options.request = { ...options.request, retries: 0 };
      try {
        // Octokit ignores the signal while it waits to retry or throttle.
        const response = await unlessAborted(Promise.resolve(send(options)), signal);
        const { etag, "content-type": type } = response.headers;
        if (options.method === "GET" && etag && type?.includes("json"))
          responses.set(key, { etag, json: new Uint8Array(deflateRawSync(JSON.stringify(response))) });
        return response;
      } catch (error) {
        if (isAppError(error) || signal?.aborted) throw error;
        const failure = toFailure(error as RequestError);
        if (cached && failure.status === 304) return JSON.parse(String(inflateRawSync(cached.json)));
        if (failure.status === 401) onRejected?.();
        throw toForgeError(caller, failure);
      }
    });
  const timed: typeof fetch = (url, init) =>
    fetch(url, {
      ...init,
      signal: AbortSignal.any([AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...(signal ? [signal] : [])]),
    });
  return Base.plugin(withAppErrors).defaults({
    baseUrl,
    userAgent: "switchboard",
    request: { fetch: timed },
    retry: { retries: MAX_RETRIES, doNotRetry: [400, 401, 403, 404, 405, 409, 410, 422, 429, 451] },
    throttle: {
      onRateLimit: shouldRetry,
      onSecondaryRateLimit: shouldRetry,
      // By default, Octokit would space comments three seconds apart.
      triggersNotification: () => false,
      ...(baseUrl.endsWith("/api/v3") && { write: UNSPACED }),
    },
  }) as typeof Base;
}

export function withToken(connection: Connection, token?: string): Base {
  return new (octokitFor(connection, token ?? "anonymous"))({ auth: token });
}

export function asApp(connection: Connection, appId: string, privateKey: string): Base {
  return new App({ appId, privateKey, Octokit: octokitFor(connection, appId) }).octokit as Base;
}
