import { feature } from "#core/feature.ts";
import { githubChecks } from "../doctor.ts";
import { watchForMissed } from "./missed.ts";
import { sendPosts } from "./posts.ts";
import { githubWebhook } from "./route.ts";

export const webhooks = feature({
  routes: { githubWebhook },
  checks: githubChecks,
  async start(services) {
    if (services.alone) return undefined;
    const stopSending = await sendPosts(services);
    const stopWatching = watchForMissed(services);
    return () => {
      stopWatching();
      return stopSending();
    };
  },
});
