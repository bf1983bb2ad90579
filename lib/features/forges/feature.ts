import { feature } from "#core/feature.ts";
import { followPullCommand, listPulls, unfollowPullCommand } from "#features/pulls/commands.ts";
import { forgeChecks } from "./doctor.ts";
import { startCommentWorker } from "./outbox.ts";
import { startPolling } from "./poll.ts";
import { forgeWebhook } from "./webhook.ts";

export const forges = feature({
  commands: [listPulls, followPullCommand, unfollowPullCommand],
  routes: { forgeWebhook },
  checks: forgeChecks,
  async start(services) {
    if (services.alone) return undefined;
    const stopSending = await startCommentWorker(services);
    const stopPolling = await startPolling(services);
    return () => stopPolling().then(stopSending);
  },
});
