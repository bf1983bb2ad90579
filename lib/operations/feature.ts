import { feature } from "#core/feature.ts";
import { log } from "#core/log.ts";
import { metricsRoute } from "./metrics.ts";
import { startRetention } from "./retention.ts";

export const operations = feature({
  routes: { metrics: metricsRoute },
  start: async (services) => (services.alone ? undefined : startRetention(services)),
  // Ids and figures only: a request, a reply or an error may quote anything.
  async ended(_services, _tx, { id, status, agent, harness, model, attempt, costUsd, createdAt }) {
    return () =>
      log.info(
        { run: id, status, agent, harness, model, attempt, costUsd, ms: Date.now() - createdAt.getTime() },
        "run ended",
      );
  },
});
