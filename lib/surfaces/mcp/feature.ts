import { feature } from "#core/feature.ts";

export const mcp = feature({});
