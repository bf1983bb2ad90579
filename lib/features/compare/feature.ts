import { feature } from "#core/feature.ts";
import { compareRuns, getComparison, listComparisons } from "./commands.ts";

export const compare = feature({ commands: [compareRuns, getComparison, listComparisons] });
