import { feature } from "#core/feature.ts";
import { forkRun, previewFork } from "./fork.ts";

export const forks = feature({ commands: [forkRun, previewFork] });
