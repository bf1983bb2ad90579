import { feature } from "#core/feature.ts";
import { githubChecks } from "../doctor.ts";
import { startCommentWorker } from "./comments.ts";
import { watchForMissed } from "./missed.ts";
import { githubWebhook } from "./route.ts";

export const webhooks = feature({
  routes: { githubWebhook },
  checks: githubChecks,
  async start(services) {
    if (services.alone) return undefined;
    const stopSending = await startCommentWorker(services);
    const stopWatching = watchForMissed(services);
    return () => {
      stopWatching();
      return stopSending();
    };
  },
});
