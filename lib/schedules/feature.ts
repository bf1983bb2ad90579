import { feature } from "#core/feature.ts";

export const schedules = feature({});
