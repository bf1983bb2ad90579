import { feature } from "#core/feature.ts";

export const slack = feature({});
