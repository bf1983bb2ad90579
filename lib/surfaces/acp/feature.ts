import { feature } from "#core/feature.ts";

export const acp = feature({});
