import { feature } from "#core/feature.ts";
import { metricsRoute } from "./metrics.ts";
import { startRetention } from "./retention.ts";

export const operations = feature({
  routes: { metrics: metricsRoute },
  start: async (services) => (services.alone ? undefined : startRetention(services)),
});
