import { feature } from "#core/feature.ts";

export const dashboard = feature({});
