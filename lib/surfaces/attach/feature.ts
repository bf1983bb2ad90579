import { feature } from "#core/feature.ts";
import { attachRoute } from "./route.ts";

export const attach = feature({ routes: { attach: attachRoute } });
