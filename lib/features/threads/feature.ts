import { feature } from "#core/feature.ts";
import { handThread, renameThread, shareThread, showThread, unshareThread } from "./commands.ts";

export const threads = feature({ commands: [showThread, renameThread, shareThread, handThread, unshareThread] });
