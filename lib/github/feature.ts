import { feature } from "#core/feature.ts";

export const github = feature({});
