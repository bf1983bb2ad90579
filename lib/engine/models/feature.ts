import { feature } from "#core/feature.ts";
import { connectProvider } from "./connect.ts";
import { modelProxy } from "./proxy.ts";
import { checkModels, listProviders, testProviders } from "./status.ts";

export const models = feature({
  commands: [listProviders, testProviders, connectProvider],
  routes: { model: modelProxy },
  checks: checkModels,
});
