import { feature } from "#core/feature.ts";
import { watchForMissed } from "./missed.ts";

export const github = feature({
  start: async (services) => (services.alone ? undefined : watchForMissed(services)),
});
