import { EFFORTS, type Effort } from "#core/constants.ts";
import type { ModelCard } from "./model.ts";

/** Returns the effort for a run that names none: `medium`, or the next level up that the model has. */
export function defaultEffort({ efforts }: ModelCard): Effort | undefined {
  return EFFORTS.slice(EFFORTS.indexOf("medium")).find((effort) => efforts.includes(effort)) ?? efforts.at(-1);
}
