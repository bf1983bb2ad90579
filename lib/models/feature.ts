import { feature } from "#core/feature.ts";
import { modelProxy } from "./proxy.ts";

export const models = feature({ routes: { model: modelProxy } });
