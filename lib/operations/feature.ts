import { feature } from "#core/feature.ts";

export const operations = feature({});
