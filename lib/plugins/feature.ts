import { feature } from "#core/feature.ts";

export const plugins = feature({});
