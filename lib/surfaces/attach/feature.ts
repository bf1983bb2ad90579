import { feature } from "#core/feature.ts";

export const attach = feature({});
