import { feature } from "#core/feature.ts";
import { handThread, listThreads, renameThread, shareThread, showThread, unshareThread } from "./commands.ts";

export const threads = feature({
  commands: [listThreads, showThread, renameThread, shareThread, handThread, unshareThread],
});
