import { feature } from "#core/feature.ts";

export const egress = feature({});
