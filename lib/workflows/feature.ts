import { feature } from "#core/feature.ts";

export const workflows = feature({});
