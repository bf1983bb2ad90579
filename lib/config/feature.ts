import { feature } from "#core/feature.ts";
import { clearConfig } from "./commands/clear.ts";
import { setConfig } from "./commands/set.ts";
import { showConfig } from "./commands/show.ts";

export const config = feature({ commands: [setConfig, showConfig, clearConfig] });
