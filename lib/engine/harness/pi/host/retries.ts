import { setTimeout as sleep } from "node:timers/promises";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { isTransientFailure } from "#engine/models/failures.ts";

/**
 * Five retries over about half a minute. The provider SDK's own retries are off, because they would not be reported.
 */
export const RETRY = { maxRetries: 5, baseDelayMs: 1000, provider: { maxRetries: 0 } };

const LONGEST_WAIT_MS = 3_600_000;

function retryAfterMs(headers: Headers): number {
  const after = headers.get("retry-after") ?? "";
  const ms = Number(headers.get("retry-after-ms")) || Number(after) * 1000 || Date.parse(after) - Date.now();
  return Math.min(ms || 0, LONGEST_WAIT_MS);
}

/** Makes pi retry a 408 and every 5xx, and honour `Retry-After`. By itself, pi decides from the error's text alone. */
export function installRetryPolicy({ agent, settingsManager }: AgentSession): void {
  let notBefore = 0;
  const fetchWithRetryAfter: typeof fetch = async (input, init) => {
    // Wait here too, because a compaction reads its retry delays once, before the provider has asked for one.
    if (notBefore > Date.now()) await sleep(notBefore - Date.now(), undefined, { signal: init?.signal ?? undefined });
    const response = await fetch(input, init);
    if (!isTransientFailure(response)) return response;
    notBefore = Date.now() + retryAfterMs(response.headers);
    const isUnknownToPi = response.status === 408 || response.status > 504;
    return isUnknownToPi ? new Response(response.body, { status: 503, headers: response.headers }) : response;
  };

  const stream = agent.streamFunction;
  agent.streamFunction = (model, context, options) =>
    stream(model, context, { ...options, fetch: fetchWithRetryAfter });

  const defaults = settingsManager.getRetrySettings();
  settingsManager.getRetrySettings = () => {
    const wait = notBefore - Date.now();
    return wait > 0 ? { ...defaults, baseDelayMs: wait, maxAgentDelayMs: wait } : defaults;
  };
}
