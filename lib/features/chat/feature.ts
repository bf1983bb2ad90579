import { feature } from "#core/feature.ts";
import { ask } from "./ask.ts";
import { help, reference } from "./help.ts";

export const chat = feature({ commands: [ask, help, reference] });
