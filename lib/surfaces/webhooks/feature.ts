import { feature } from "#core/feature.ts";

export const webhooks = feature({});
