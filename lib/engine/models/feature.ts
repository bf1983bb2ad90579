import { feature } from "#core/feature.ts";
import { connectProvider } from "./connect.ts";
import { forwardModelCall } from "./serve.ts";
import { checkModels, listProviders, testProviders } from "./status.ts";

export const models = feature({
  commands: [listProviders, testProviders, connectProvider],
  routes: { model: forwardModelCall },
  checks: checkModels,
});
