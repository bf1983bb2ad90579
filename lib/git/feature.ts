import { feature } from "#core/feature.ts";

export const git = feature({});
