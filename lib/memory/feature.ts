import { feature } from "#core/feature.ts";

export const memory = feature({});
