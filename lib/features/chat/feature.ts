import { feature } from "#core/feature.ts";
import { ask } from "./ask.ts";
import { help, reference } from "./help.ts";
import { watchRun } from "./watch.ts";

export const chat = feature({ commands: [ask, watchRun, help, reference] });
