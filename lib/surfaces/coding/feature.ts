import { feature } from "#core/feature.ts";

export const coding = feature({});
