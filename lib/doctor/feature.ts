import { feature } from "#core/feature.ts";

export const doctor = feature({});
