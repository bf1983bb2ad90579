import { toCost } from "#core/cost.ts";
import { feature } from "#core/feature.ts";
import { log } from "#core/log.ts";
import { metricsRoute } from "./metrics.ts";
import { startRetention } from "./retention.ts";

export const operations = feature({
  routes: { metrics: metricsRoute },
  start: async (services) => (services.alone ? undefined : startRetention(services)),
  // Log only ids and numbers, because a request, a reply or an error may contain private text.
  async ended(_services, _tx, run) {
    const { id, status, agent, harness, model, attempt, createdAt } = run;
    return () =>
      log.info(
        { run: id, status, agent, harness, model, attempt, ...toCost(run), ms: Date.now() - createdAt.getTime() },
        "run ended",
      );
  },
});
