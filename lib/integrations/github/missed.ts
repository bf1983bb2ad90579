import { isAppError } from "#core/errors.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Site } from "./address.ts";
import { PAGE } from "./client.ts";
import { appClient } from "./tokens.ts";
import { mayStartRun } from "./webhook.ts";

/** The first poll is delayed until the node is accepting requests. */
const FIRST_POLL_MS = 30_000;
const POLL_INTERVAL_MS = 10 * 60_000;
const MAX_AGE_MS = 24 * 3_600_000;
const MAX_DELIVERIES = 2000;
const MAX_ATTEMPTS = 4;

/**
 * Asks GitHub to repeat failed webhook deliveries, which it never does by itself. Only an App can ask without extra
 * permissions.
 */
export async function redeliverMissed(site: Site): Promise<void> {
  const { rest, paginate } = await appClient(site);
  let count = 0;
  const newestFirst = await paginate(rest.apps.listWebhookDeliveries, PAGE, ({ data }, done) => {
    const recent = data.filter(({ delivered_at }) => Date.parse(delivered_at) > Date.now() - MAX_AGE_MS);
    count += data.length;
    if (recent.length < data.length || count >= MAX_DELIVERIES) done();
    return recent.filter(({ event, action }) => mayStartRun(`${event}.${action}`));
  });
  for (const attempts of Map.groupBy(newestFirst.toReversed(), ({ guid }) => guid).values()) {
    const [first] = attempts;
    if (first && attempts.length < MAX_ATTEMPTS && !attempts.some(({ status_code }) => status_code === 200))
      await rest.apps.redeliverWebhookDelivery({ delivery_id: first.id as number }).catch((error) => {
        if (isAppError(error) && error.code === "rate_limited") throw error;
        log.warn({ err: error, delivery: first.guid }, "GitHub would not repeat a delivery");
      });
  }
}

/**
 * Polls for missed deliveries, and returns a function that stops polling. Every node polls, because a duplicate
 * delivery has no effect.
 */
export function watchForMissed({ config }: Services): () => void {
  let timer = setTimeout(poll, FIRST_POLL_MS);
  function poll(): void {
    timer = setTimeout(poll, POLL_INTERVAL_MS);
    const { GITHUB_APP_ID, GITHUB_WEBHOOK_SECRET } = config.current.variables;
    if (!GITHUB_APP_ID || !GITHUB_WEBHOOK_SECRET) return;
    redeliverMissed({ variables: config.current.variables, repos: {} }).catch((error) => {
      // A 404 is expected if the webhook belongs to a repo instead of the App.
      if (!isAppError(error) || error.code !== "not_found")
        log.warn({ err: error }, "could not ask GitHub for missed deliveries");
    });
  }
  return () => clearTimeout(timer);
}
