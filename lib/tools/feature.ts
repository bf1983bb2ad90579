import { feature } from "#core/feature.ts";
import type { Tool } from "#core/tool.ts";
import { bash } from "./bash.ts";
import { edit } from "./edit.ts";
import { read } from "./read.ts";
import { find, grep } from "./search.ts";
import { write } from "./write.ts";

export const WORKSPACE_TOOLS: readonly Tool[] = [bash, read, edit, write, find, grep];

/** Every run has these, so that the gate can say why one is not for it. Harnesses offer them only with a workspace. */
export const tools = feature({ tools: () => WORKSPACE_TOOLS });
