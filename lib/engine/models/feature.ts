import { feature } from "#core/feature.ts";
import { modelProxy } from "./proxy.ts";
import { checkModels, listProviders, testProviders } from "./status.ts";

export const models = feature({
  commands: [listProviders, testProviders],
  routes: { model: modelProxy },
  checks: checkModels,
});
