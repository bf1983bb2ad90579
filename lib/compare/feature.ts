import { feature } from "#core/feature.ts";

export const compare = feature({});
