import { feature } from "#core/feature.ts";

export const backup = feature({});
