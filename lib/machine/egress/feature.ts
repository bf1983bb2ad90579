import { feature } from "#core/feature.ts";
import { allowHost } from "./commands/allow.ts";
import { listHosts } from "./commands/list.ts";

export const egress = feature({ commands: [allowHost, listHosts] });
