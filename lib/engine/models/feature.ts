import { feature } from "#core/feature.ts";
import { modelProxy } from "./proxy.ts";
import { checkModels, listProviders } from "./status.ts";

export const models = feature({ commands: [listProviders], routes: { model: modelProxy }, checks: checkModels });
