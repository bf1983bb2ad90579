import { setTimeout as delay } from "node:timers/promises";
import { pause } from "#core/abort.ts";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { acquireLease, LEASE_SECONDS, releaseLease } from "./sql.ts";

const RENEW_MS = 2000;
/** How long shutdown waits for calls in flight. Interrupted work is resumed from the database. */
const GRACE_MS = 3000;

/**
 * Runs `lead` on one node at a time, until its signal aborts. Returns a function that stops it and releases the lease.
 */
export function runAsLeader(
  { sql }: Pick<Services, "sql">,
  lead: (signal: AbortSignal) => Promise<void>,
): () => Promise<void> {
  const holder = newId("node");
  const stopping = new AbortController();
  let term: AbortController | undefined;
  let leading = Promise.resolve();

  function begin(): void {
    term = new AbortController();
    leading = lead(AbortSignal.any([term.signal, stopping.signal])).catch(logError("the Slack bot stopped"));
  }

  function end(): void {
    term?.abort();
    term = undefined;
  }

  async function contend(): Promise<void> {
    let expiryTimer: NodeJS.Timeout | undefined;
    while (!stopping.signal.aborted) {
      const isHeld = await acquireLease(sql, holder).catch(logError("could not renew the Slack lease"));
      if (isHeld) {
        // A node that cannot reach the database must stop leading before its lease expires and another node takes over.
        clearTimeout(expiryTimer);
        expiryTimer = setTimeout(end, LEASE_SECONDS * 1000 - RENEW_MS).unref();
        if (!term) begin();
      } else if (isHeld === false) end();
      await pause(RENEW_MS, stopping.signal);
    }
  }

  // The embedded database serves a single node, so no lease is needed.
  const contending = sql.kind === "embedded" ? begin() : contend();
  return async () => {
    stopping.abort();
    await Promise.race([Promise.all([contending, leading]), delay(GRACE_MS, undefined, { ref: false })]);
    await releaseLease(sql, holder);
  };
}
